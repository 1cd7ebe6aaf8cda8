// Rows of parts, as thumbnails or as a list. A strip is the places on one shelf from `start` up to `stop`.

const TILE = { pictured: 92, plain: 185 };

class Strip {
  constructor(gallery) {
    const { words } = gallery.parts;
    const turn = (by, title) =>
      make("button", { type: "button", title, ariaLabel: title, onclick: () => this.turn(by) }, by < 0 ? "‹" : "›");
    [this.gallery, this.title, this.tiles] = [gallery, make("span"), make("div", { className: "tiles" })];
    this.turns = [turn(-1, words.earlier), turn(1, words.later)];
    this.head = make("header", {}, this.title, ...this.turns);
    this.root = make("section", {}, this.head, this.tiles);
  }

  turn(by) {
    this.skipped = Math.max(this.skipped + by * this.tiles.children.length, 0);
    this.draw();
  }

  set(range) {
    if (["shelf", "start", "stop"].some((name) => range[name] !== this.range?.[name])) this.skipped = 0;
    this.range = range;
  }

  tile() {
    const [frame, name, note] = ["frame", "name", "note"].map((className) => make("span", { className }));
    return Object.assign(make("button", { type: "button", className: "tile" }, frame, name, note), { parts: { frame, name, note } });
  }

  draw() {
    const { gallery, range } = this;
    const { parts, listing, pictured } = gallery;
    const total = range.stop - range.start;
    const place = (n) => (range.descending ? range.stop - 1 - n : range.start + n);
    const across = Math.max(Math.floor(gallery.width / gallery.strips.length / TILE[pictured ? "pictured" : "plain"]), 1);
    const room = across * gallery.rows * (pictured ? 1 : 2);
    this.tiles.style.setProperty("--across", across);
    while (this.tiles.children.length < room) this.tiles.append(this.tile());
    while (this.tiles.children.length > room) this.tiles.lastChild.remove();
    this.title.textContent = filled(parts.words.count, { title: range.title, n: whole(total) });
    this.turns[0].disabled = !this.skipped;
    this.turns[1].disabled = this.skipped + room >= total;
    [...this.tiles.children].forEach((tile, slot) => {
      const n = this.skipped + slot;
      const card = n < total ? parts.card(listing, range.shelf, place(n)) : undefined;
      tile.style.visibility = n < total ? "" : "hidden";
      tile.onclick = () => card && window.blendViewer.open({ listing, shelf: range.shelf, total, place, n });
      if (tile.card === card) return;
      tile.card = card;
      tile.dataset.label = card?.label ?? "";
      tile.title = tile.parts.name.textContent = card?.name ?? "";
      tile.parts.note.textContent = card ? (card.album && !card.views.length ? [card.name] : [card.figure, card.type]).filter(Boolean).join(" · ") : "";
      if (card) gallery.picture(Boolean(card.album));
      parts.show(tile.parts.frame, card?.album ? card : undefined);
    });
  }
}

class Gallery {
  strips = [];

  constructor(root, parts, rows) {
    Object.assign(this, { root, parts, rows, width: root.clientWidth || 1000 });
    this.back = make("button", { type: "button", className: "link", hidden: true }, parts.words.back);
    this.folder = make("button", { type: "button", className: "link", onclick: () => parts.chooseFolder() }, parts.words.folder);
    this.folder.title = parts.words.folder_help;
    root.classList.add("blend-gallery");
    root.style.setProperty("--rows", rows);
    const arrived = () => (root.isConnected ? this.soon() : parts.removeEventListener("arrived", arrived));
    parts.addEventListener("arrived", arrived);
    new ResizeObserver(() => {
      this.width = root.clientWidth || this.width;
      this.soon();
    }).observe(root);
  }

  picture(pictured) {
    if (pictured === this.pictured) return;
    this.root.classList.toggle("pictured", (this.pictured = pictured));
    this.soon();
  }

  soon() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      for (const strip of this.strips) strip.draw();
    });
  }

  show(listing, ranges) {
    while (this.strips.length < ranges.length) this.strips.push(new Strip(this));
    for (const strip of this.strips.splice(ranges.length)) strip.root.remove();
    this.listing = listing;
    this.folder.hidden = !this.parts.own;
    this.strips.forEach((strip, n) => {
      strip.set(ranges[n]);
      if (!strip.root.isConnected) this.root.append(strip.root);
    });
    const { head, title } = this.strips.at(-1);
    if (this.folder.parentElement !== head) title.after(this.back, this.folder);
    this.soon();
  }
}
