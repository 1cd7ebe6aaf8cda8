// Fetches parts and their pictures, a few at a time. Every component of a page shares one of these.

const CHUNK = 48;
const AT_ONCE = 3;
const KEPT_PICTURES = 500;
const KEPT_CHUNKS = 400;
const MOST_BYTES = 300e6;
const SIZE = { thumbnail: 0, large: 1, full: 2 };

const filled = (template, figures) => template.replace(/\{(\w+)\}/g, (_, name) => figures[name]);
const whole = (n) => n.toLocaleString("en-US");

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class Parts extends EventTarget {
  chunks = new Map();
  pictures = new Map();
  wanted = new Map();
  loading = new Set();

  adopt(setup) {
    const moved = this.url !== setup.url;
    if (this.study !== setup.study) this.files = null;
    Object.assign(this, setup);
    // After a restart, the server has not heard of the folder.
    if (moved && this.files) this.announce();
    return this;
  }

  ask(what, query, body) {
    return fetch(`${this.url}/${what}?${new URLSearchParams(query)}`, body ? { method: "POST", body } : {});
  }

  // The files stay in the browser. The server learns their names, and later gets those that are shown.
  chooseFolder() {
    this.input?.remove();
    this.input = document.body.appendChild(make("input", { type: "file", webkitdirectory: true, hidden: true }));
    this.input.onchange = () => {
      const inside = (file) => file.webkitRelativePath.replace(/^[^/]*\//, "");
      this.files = new Map([...this.input.files].map((file) => [inside(file), file]));
      this.root = this.input.files[0]?.webkitRelativePath.split("/")[0] ?? "";
      this.input.remove();
      this.announce();
    };
    this.input.click();
  }

  async announce() {
    await this.ask("folder", { root: this.root }, [...this.files.keys()].join("\n") || "\n");
    this.chunks = new Map();
    for (const name of ["arrived", "folder"]) this.dispatchEvent(new Event(name));
  }

  chunk(listing, shelf, place) {
    const from = place - (place % CHUNK);
    const [key, chunks] = [`${listing} ${shelf} ${from}`, this.chunks];
    if (!chunks.has(key)) {
      const chunk = {};
      chunk.ready = this.ask("cards", { listing, shelf, from, count: CHUNK })
        .then((answer) => answer.json())
        .then(({ album, cards }) => {
          chunk.cards = cards.map((card) => ({ ...card, album, listing }));
          this.dispatchEvent(new Event("arrived"));
        })
        .catch(() => setTimeout(() => chunks.delete(key), 1000));
      chunks.set(key, chunk);
      if (chunks.size > KEPT_CHUNKS) chunks.delete(chunks.keys().next().value);
    }
    return chunks.get(key);
  }

  // Undefined until it has arrived.
  card(listing, shelf, place) {
    return this.chunk(listing, shelf, place).cards?.[place % CHUNK];
  }

  // A frame holds an image, or the reason why there is none. A drag overtakes most of what it asks for.
  show(frame, card, view = 0, size = SIZE.thumbnail) {
    const key = card?.views[view] && `${card.album} ${size} ${card.views[view]}`;
    if (key && frame.key === key) return;
    frame.key = key;
    this.wanted.delete(frame);
    if (!key) return this.fill(frame, card && { unshown: "missing" });
    this.fill(frame, this.pictures.get(key));
    if (this.pictures.has(key)) return;
    this.wanted.set(frame, { key, query: { listing: card.listing, row: card.row, view, size } });
    this.load();
  }

  fill(frame, picture) {
    const image = (frame.image ??= frame.appendChild(make("img", { alt: "", decoding: "async" })));
    image.hidden = !picture?.url;
    if (picture?.url) image.src = picture.url;
    frame.dataset.unshown = this.words[picture?.unshown] ?? "";
  }

  load() {
    for (const { key, query } of this.wanted.values()) {
      if (this.loading.size >= AT_ONCE) return;
      if (this.loading.has(key)) continue;
      this.loading.add(key);
      this.fetched(query).then(
        (picture) => this.deliver(key, this.keep(key, picture)),
        () => this.deliver(key, null),
      );
    }
  }

  async fetched(query, file) {
    const answer = await this.ask("picture", query, file);
    if (answer.headers.get("Content-Type") === "image/jpeg") return { url: URL.createObjectURL(await answer.blob()) };
    const { send, unshown } = await answer.json();
    if (unshown) return { unshown };
    const own = !file && this.files?.get(send);
    if (!own) return { unshown: "missing" };
    return own.size > MOST_BYTES ? { unshown: "huge" } : this.fetched(query, own).catch(() => ({ unshown: "damaged" }));
  }

  keep(key, picture) {
    this.pictures.set(key, picture);
    if (this.pictures.size > KEPT_PICTURES) {
      const [oldest, { url }] = this.pictures.entries().next().value;
      this.pictures.delete(oldest);
      URL.revokeObjectURL(url);
    }
    return picture;
  }

  deliver(key, picture) {
    this.loading.delete(key);
    for (const [frame, wish] of this.wanted) {
      if (wish.key !== key) continue;
      this.wanted.delete(frame);
      if (!picture) frame.key = null;
      this.fill(frame, picture);
    }
    this.load();
  }
}

const parts = (setup) => (window.blendParts ??= new Parts()).adopt(setup);
