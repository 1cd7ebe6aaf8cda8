// One part, large, with its other views and all its columns. One key and a reason correct its label.

const RESENT = 20;

class Viewer {
  corrections = [];

  constructor(parts) {
    const { words } = (this.parts = parts);
    const button = (title, onclick) => make("button", { type: "button", onclick }, title);
    [this.name, this.file, this.said] = [make("strong"), make("span", { className: "file" }), make("p", { role: "status" })];
    this.frame = make("div", { className: "frame", title: words.zoom, onclick: () => this.picture(this.view, !this.zoomed) });
    [this.views, this.details] = [make("div", { className: "views" }), make("table")];
    this.steps = [-1, 1].map((by) => button(by < 0 ? words.previous : words.next, () => this.step(by)));
    this.relabel = button("", () => this.askWhy(this.card.label === "NG" ? "OK" : "NG"));
    this.actions = make("div", { className: "actions" }, this.relabel, button(words.exclude, () => this.askWhy("excluded")));
    this.reason = make("input", { type: "text", required: true, pattern: ".*\\S.*", placeholder: words.reason, ariaLabel: words.reason });
    this.form = make("form", { onsubmit: (event) => this.correct(event) }, this.reason, (this.save = make("button")));
    const head = make("header", {}, this.name, this.file, ...this.steps, button(words.close, () => this.dialog.close()));
    const side = make("aside", {}, make("div", { className: "details" }, this.details), this.actions, this.form, this.said);
    this.dialog = make("dialog", { className: "blend-viewer", tabIndex: -1 }, head, make("figure", {}, this.frame, this.views), side);
    this.dialog.onkeydown = (event) => this.key(event);
    this.dialog.onclick = ({ target, offsetX: x, offsetY: y }) => {
      const outside = x < 0 || y < 0 || x > target.clientWidth || y > target.clientHeight;
      if (target === this.dialog && outside) this.dialog.close();
    };
  }

  // `where` is a row of a listing, or number `n` of the places on one of its shelves.
  async open(where) {
    const { listing, shelf, place, n, total } = (this.where = where);
    if (!this.dialog.open) this.done = new Map();
    if (shelf) await this.parts.chunk(listing, shelf, place(n)).ready;
    const row = shelf ? this.parts.card(listing, shelf, place(n))?.row : where.row;
    const answer = await this.parts.ask("part", { listing, row });
    if (this.where !== where || !answer.ok) return;
    const card = (this.card = { ...(await answer.json()), listing });
    const { words } = this.parts;
    this.name.textContent = [card.name, card.label].filter(Boolean).join(" · ");
    this.details.replaceChildren(...card.details.map(([name, value]) => make("tr", {}, make("th", {}, name), make("td", {}, value))));
    this.views.replaceChildren(...(card.views.length > 1 ? card.views : []).map((_, view) => this.thumbnail(view)));
    this.relabel.textContent = filled(words.relabel, { label: card.label === "NG" ? "OK" : "NG" });
    [this.steps[0].disabled, this.steps[1].disabled] = [!n, !(n + 1 < total)];
    this.settle();
    this.picture(0, false);
    this.dialog.classList.toggle("plain", !card.album);
    this.dialog.style.colorScheme = getComputedStyle(document.querySelector(".stApp")).colorScheme;
    if (!this.dialog.open) document.body.appendChild(this.dialog).showModal();
    this.dialog.focus();
  }

  settle() {
    const said = this.done.get(this.card.row);
    [this.actions.hidden, this.form.hidden, this.said.textContent] = [!this.card.label || Boolean(said), true, said ?? ""];
  }

  thumbnail(view) {
    const frame = make("button", { type: "button", className: "frame", title: this.card.views[view] });
    frame.onclick = () => this.picture(view, false);
    this.parts.show(frame, this.card, view);
    return frame;
  }

  picture(view, zoomed) {
    Object.assign(this, { view, zoomed });
    this.frame.classList.toggle("zoomed", zoomed);
    this.file.textContent = this.card.views[view]?.includes(".") ? this.card.views[view] : "";
    this.parts.show(this.frame, this.card, view, zoomed ? SIZE.full : SIZE.large);
  }

  step(by) {
    const n = this.where.n + by;
    if (n >= 0 && n < this.where.total) this.open({ ...this.where, n });
  }

  askWhy(to) {
    if (this.actions.hidden) return;
    const { words } = this.parts;
    [this.to, this.form.hidden] = [to, false];
    this.save.textContent = to === "excluded" ? words.save_excluded : filled(words.save_label, { label: to });
    this.reason.focus();
    this.reason.select();
  }

  correct(event) {
    event.preventDefault();
    const { listing, row } = this.card;
    const serial = (window.blendSerial = Math.max(Date.now(), (window.blendSerial ?? 0) + 1));
    const correction = { serial, url: this.parts.url, listing, row, to: this.to, reason: this.reason.value };
    this.corrections = [...this.corrections.slice(-RESENT), correction];
    this.send("corrections", this.corrections);
    this.done.set(row, this.to === "excluded" ? this.parts.words.excluded : filled(this.parts.words.relabelled, { label: this.to }));
    this.settle();
    this.dialog.focus();
  }

  key(event) {
    // The page's own shortcuts must not act behind the viewer.
    event.stopPropagation();
    if (event.target === this.reason || event.ctrlKey || event.metaKey || event.altKey) return;
    const act = {
      arrowleft: () => this.step(-1),
      arrowright: () => this.step(1),
      r: () => this.relabel.click(),
      x: () => this.askWhy("excluded"),
    }[event.key.toLowerCase()];
    if (act) event.preventDefault();
    act?.();
  }
}

export default function ({ data, setStateValue }) {
  const shared = parts(data);
  if (window.blendViewer?.language !== data.words.close) window.blendViewer = new Viewer(shared);
  Object.assign(window.blendViewer, { send: setStateValue, language: data.words.close });
}
