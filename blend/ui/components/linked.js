// The linked histogram and ROC curve. Plotly draws once; a move only looks up exact counts and
// shifts a few overlays. The server hears of it when the move ends.
// A position's `t` rises toward NG. Times the view's sign, it is in the model's own units.
const SWEEP_MS = 6000;
const CLICK_PIXELS = 3;
const REPORTED = 24;
const KEY_PAUSE_MS = 250;

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const rows = ({ t, tp, fp, escape, overkill }) =>
  t.map((value, i) => ({ t: value, tp: tp[i], fp: fp[i], escape: escape[i], overkill: overkill[i] }));

// Plotly's private axes, which overlays need, are touched here and nowhere else.
function scales(chart) {
  const layout = chart._fullLayout;
  if (!layout?.xaxis?._length) return null;
  const { xaxis, yaxis, _size: size } = layout;
  return {
    x: (value) => size.l + clamp(xaxis.l2p(value), 0, size.w),
    y: (value) => yaxis._offset + clamp(yaxis.l2p(value), 0, yaxis._length),
    valueAt: (pixel) => xaxis.p2l(pixel - size.l),
    box: { top: size.t, height: size.h, left: size.l, right: size.l + size.w },
  };
}

class Linked {
  constructor(root, words, shared) {
    [this.root, this.words] = [root, words];
    for (const [data, attribute] of [["word", "textContent"], ["hint", "title"], ["name", "ariaLabel"]])
      for (const element of root.querySelectorAll(`[data-${data}]`)) element[attribute] = words[element.dataset[data]];
    this.find = (selector) => root.querySelector(selector);
    [this.histogram, this.roc] = root.querySelectorAll(".blend-chart");
    this.shown = [...root.querySelectorAll("[data-show]")];
    this.sent = 0;
    this.gallery = new Gallery(this.find(".parts"), shared, 1);
    shared.addEventListener("folder", () => root.isConnected && this.reporting?.());
    this.gallery.back.onclick = () => this.pick(null);
    for (const cell of root.querySelectorAll("td[data-show]")) {
      Object.assign(cell, { tabIndex: 0, onclick: () => this.pick(this.picked === cell.dataset.show ? null : cell.dataset.show) });
      cell.onkeydown = ({ key }) => key === "Enter" && cell.click();
    }
    for (const name of ["histogram", "roc"]) saveButton(this[name], name, shared.words.save_chart, () => this.marks(name));
    this.find(".play").onclick = () => this.play();
    this.find(".zoom input").onchange = () => this.zoom();
    for (const row of root.querySelectorAll(".handle")) this.wire(row);
    this.drag(this.histogram, (axes, x) => (p) => Math.abs(this.own(p) - axes.valueAt(x)));
    this.drag(this.roc, (axes, x, y) => (p) => {
      const [px, py] = this.onCurve(axes, p);
      return Math.hypot(px - x, py - y);
    });
  }

  own({ t }) {
    return this.view.sign * t + 0;
  }

  wire(row) {
    const [slider, box] = row.querySelectorAll("input");
    const handle = () => (row.dataset.handle === "review" ? 0 : this.at.length - 1);
    slider.oninput = () => {
      this.stop();
      this.move(handle(), slider.valueAsNumber);
    };
    slider.onpointerdown = () => (this.dragging = this.pointed = true);
    slider.onpointerup = slider.onpointercancel = () => (this.dragging = false);
    slider.onchange = () => this.commit(this.pointed ? 0 : KEY_PAUSE_MS);
    slider.addEventListener("keydown", () => (this.pointed = false));
    // Whatever is pressed next must find the threshold that is on screen.
    slider.onblur = () => this.sending && this.commit(0);
    box.oninput = () => {
      box.typing = true;
      box.setCustomValidity("");
    };
    box.onblur = () => (box.typing = box.validity.customError);
    box.onchange = () => {
      const text = box.value.normalize("NFKC").trim().replace("−", "-");
      // 1,250 could be a thousand or a fraction.
      const value = /^-?[1-9]\d{0,2},\d{3}$/.test(text) ? NaN : Number(text.replace(",", ".") || NaN);
      box.setCustomValidity(Number.isFinite(value) ? "" : this.words.type_a_number);
      if (!box.reportValidity()) return;
      // Only the server can count at any value at all.
      const thresholds = this.thresholds();
      thresholds[handle()] = value;
      box.typing = false;
      this.stop();
      this.tell({ thresholds, typed: value });
    };
  }

  drag(chart, distanceFrom) {
    const area = chart.parentElement;
    const pointed = (event) => {
      const { left, top } = chart.getBoundingClientRect();
      return distanceFrom(scales(chart), event.clientX - left, event.clientY - top);
    };
    const nearest = (list, distance) => {
      const distances = list.map(distance);
      return distances.indexOf(Math.min(...distances));
    };
    area.onpointerdown = (event) => {
      if (event.button || event.target.closest("label, button") || !scales(chart)) return;
      event.preventDefault();
      this.stop();
      const handle = nearest(this.at.map((i) => this.positions[i]), pointed(event));
      area.setPointerCapture(event.pointerId);
      // On the histogram, a click that does not move picks a bar.
      [this.dragging, this.clicked] = [true, chart === this.histogram ? event : null];
      area.onpointermove = (moved) => {
        if (this.clicked && Math.abs(moved.clientX - event.clientX) < CLICK_PIXELS) return;
        this.clicked = null;
        this.move(handle, nearest(this.positions, pointed(moved)));
      };
      area.onpointermove(event);
      this.sliders()[handle].focus({ preventScroll: true });
    };
    area.onlostpointercapture = () => {
      area.onpointermove = null;
      this.dragging = false;
      if (!this.clicked) return this.commit(0);
      const value = this.view.sign * scales(chart).valueAt(this.clicked.clientX - chart.getBoundingClientRect().left);
      const { edges } = this.view.bars;
      this.pick(clamp(edges.findLastIndex((edge) => edge <= value), 0, edges.length - 2));
    };
  }

  // A cell of the matrix by its name, a bar by its number, or null for the mistakes.
  pick(picked) {
    this.picked = picked;
    for (const cell of this.root.querySelectorAll("td[data-show]")) cell.classList.toggle("picked", cell.dataset.show === picked);
    this.show();
  }

  // Those nearest to the threshold come first, so that the parts change as it moves.
  strips(low, high) {
    const { n_ng, n_ok, bars, sign } = this.view;
    const strip = (name, shelf, start, stop, descending = false) => ({ title: this.words[name], shelf, start, stop, descending });
    const cells = {
      fn: strip("fn_parts", "ng", 0, n_ng - low.tp, true),
      review_ng: strip("review_ng_parts", "ng", n_ng - low.tp, n_ng - high.tp),
      tp: strip("tp_parts", "ng", n_ng - high.tp, n_ng),
      tn: strip("tn_parts", "ok", 0, n_ok - low.fp, true),
      review_ok: strip("review_ok_parts", "ok", n_ok - low.fp, n_ok - high.fp),
      fp: strip("fp_parts", "ok", n_ok - high.fp, n_ok),
    };
    if (this.picked == null) return [cells.fn, cells.fp];
    if (this.picked in cells) return [cells[this.picked]];
    const [from, to] = bars.edges.slice(this.picked, this.picked + 2).map((edge) => Number((sign * edge).toPrecision(4))).sort((a, b) => a - b);
    return ["ng", "ok"].map((shelf) => ({
      ...strip("", shelf, bars[shelf][this.picked], bars[shelf][this.picked + 1]),
      title: filled(this.words[`${shelf}_bar`], { from, to }),
    }));
  }

  // What the overlays show, as shapes for a saved picture.
  marks(name) {
    return this.at.map((i) => {
      const { tp, fp } = this.positions[i];
      const x = this.own(this.positions[i]);
      if (name === "histogram") return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1 };
      const anchor = { xanchor: fp / this.view.n_ok, yanchor: tp / this.view.n_ng, xsizemode: "pixel", ysizemode: "pixel" };
      return { type: "circle", ...anchor, x0: -7, x1: 7, y0: -7, y1: 7, fillcolor: "#e2601a" };
    });
  }

  // The report can embed only pictures that the server has seen.
  sendWorstEscapes(listing, count) {
    const shared = this.gallery.parts;
    shared.chunk(listing, "ng", 0).ready.then(() => {
      for (let n = 0; shared.files && n < Math.min(count, REPORTED); n++) shared.show(make("span"), shared.card(listing, "ng", n));
    });
  }

  sliders() {
    return [...this.root.querySelectorAll(".handle:not([hidden]) input[type=range]")];
  }

  move(handle, index) {
    this.at = this.at.map((i, h) => (h === handle ? index : h < handle ? Math.min(i, index) : Math.max(i, index)));
    this.goal = this.words.by_hand;
    if (typeof this.picked === "number") this.picked = null;
    for (const box of this.root.querySelectorAll("input[type=text]")) {
      box.typing = false;
      box.setCustomValidity("");
    }
    this.show();
  }

  thresholds() {
    return this.at.map((i) => this.own(this.positions[i]));
  }

  tell(move) {
    this.sending = clearTimeout(this.sending);
    this.sent = send(this.setStateValue, this.address, move);
  }

  commit(delay) {
    clearTimeout(this.sending);
    const tell = () => this.tell({ thresholds: this.thresholds() });
    if (delay) this.sending = setTimeout(tell, delay);
    else tell();
  }

  play() {
    if (this.sweep) {
      this.stop();
      return this.commit(0);
    }
    const [before, goal, start] = [this.at, this.goal, performance.now()];
    const step = () => {
      const done = (performance.now() - start) / SWEEP_MS;
      if (done >= 1 || !this.root.isConnected) {
        [this.at, this.goal] = [before, goal];
        return this.stop();
      }
      this.sweep = requestAnimationFrame(step);
      this.at = before.map(() => Math.round((1 - done) * (this.positions.length - 1)));
      this.goal = this.words.sweeping;
      this.show();
    };
    this.root.classList.add("playing");
    this.find(".play").textContent = this.words.pause;
    step();
  }

  stop() {
    if (!this.sweep) return;
    cancelAnimationFrame(this.sweep);
    this.sweep = null;
    this.root.classList.remove("playing");
    this.find(".play").textContent = this.words.play;
    this.show();
  }

  zoom() {
    const { tp, fp } = this.positions[this.at.at(-1)];
    const reach = (rate) => (this.find(".zoom input").checked ? clamp(3 * rate, 0.01, 0.5) : 1);
    const [x, y] = [reach(fp / this.view.n_ok || 0), reach(1 - tp / this.view.n_ng || 0)];
    window.Plotly.relayout(this.roc, { "xaxis.range": [-0.02 * x, 1.02 * x], "yaxis.range": [1 - 1.02 * y, 1 + 0.02 * y] });
  }

  onCurve(axes, { tp, fp }) {
    return [axes.x(fp / this.view.n_ok || 0), axes.y(tp / this.view.n_ng || 0)];
  }

  show() {
    const chosen = this.at.map((i) => this.positions[i]);
    const [low, high] = [chosen[0], chosen.at(-1)];
    const flagged = high.tp + high.fp;
    const end = flagged ? flagged === this.view.n_ng + this.view.n_ok && this.words.everything : this.words.nothing;
    const goal = end ? filled(end, { goal: this.goal }) : this.goal;
    const values = { ...texts(this.words, this.view, low, high, this.line), goal };
    for (const element of this.shown) element.textContent = values[element.dataset.show];
    this.gallery.back.hidden = this.picked == null;
    this.gallery.show(this.listing, this.strips(low, high));
    this.sliders().forEach((slider, handle) => {
      const box = slider.nextElementSibling;
      slider.max = this.positions.length - 1;
      slider.value = this.at[handle];
      slider.setAttribute("aria-valuetext", this.own(chosen[handle]));
      if (!box.typing) box.value = this.own(chosen[handle]);
    });
    const [bars, curve] = [scales(this.histogram), scales(this.roc)];
    if (!bars || !curve) return;
    const edge = this.view.sign > 0 ? bars.box.right : bars.box.left;
    const zones = { flagged: [high, edge], review: [low, bars.x(this.own(high))] };
    for (const [name, [position, end]] of Object.entries(zones)) {
      const [left, right] = [bars.x(this.own(position)), end].sort((a, b) => a - b);
      const { top, height } = bars.box;
      this.find(`.zone.${name}`).style.cssText = `display:block;left:${left}px;width:${right - left}px;top:${top}px;height:${height}px`;
      const [x, y] = this.onCurve(curve, position);
      this.find(`.marker.${name}`).style.cssText = `display:block;transform:translate(${x}px,${y}px)`;
    }
    const trail = this.sweep ? this.positions.slice(this.at[0]).map((p) => this.onCurve(curve, p)) : [];
    this.find(".trail polyline").setAttribute("points", trail.join(" "));
  }

  async update(data) {
    clearTimeout(this.waiting);
    const state = JSON.parse(data.state);
    const fresh = this.drawn !== data.view;
    if (fresh || this.address !== data.address) {
      this.sending = clearTimeout(this.sending);
      [this.sent, this.address] = [0, data.address];
    } else if (this.dragging || this.sending || state.serial < this.sent) {
      // An answer to an earlier move must not pull the threshold out of the user's hand.
      if (state.serial >= this.sent) this.waiting = setTimeout(() => this.update(data), 100);
      return;
    }
    if (!fresh && this.sweep && data.state === this.state) return;
    this.stop();
    [this.drawn, this.state] = [data.view, data.state];
    if (fresh) this.view = JSON.parse(data.view);
    if (fresh && typeof this.picked === "number") this.picked = null;
    this.listing = data.listing;
    const chosen = rows(state.chosen);
    // A threshold that a goal or the keyboard has set stays one of the slider's stops.
    const earlier = fresh ? rows(this.view.positions) : this.positions;
    const merged = new Map([...earlier, ...chosen].map((p) => [p.t, p]));
    this.positions = [...merged.values()].sort((a, b) => a.t - b.t);
    this.at = chosen.map(({ t }) => this.positions.findIndex((p) => p.t === t));
    [this.goal, this.line] = [state.goal, state.line];
    this.root.classList.toggle("judged", data.judged);
    this.root.classList.toggle("lower", this.view.sign < 0);
    this.find(".zone.flagged span").textContent = this.view.sign < 0 ? this.words.ng_left : this.words.ng_right;
    for (const box of this.root.querySelectorAll("input[type=text]")) box.title = this.view.sign < 0 ? this.words.at_most : this.words.at_least;
    this.root.classList.toggle("band", chosen.length > 1);
    this.find("[data-handle=review]").hidden = chosen.length < 2;
    this.show();
    this.reporting = () => data.judged && this.sendWorstEscapes(data.listing, this.view.n_ng - chosen[0].tp);
    this.reporting();
    if (!fresh) return;
    this.find(".zoom input").checked = false;
    for (const name of ["histogram", "roc"]) {
      await draw(this[name], this.view[name], data.plotly, { staticPlot: true });
      this[name].removeAllListeners?.("plotly_afterplot");
      this[name].on?.("plotly_afterplot", () => this.show());
    }
    this.show();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".blend-linked");
  const shared = parts(data.setup);
  root.linked ??= new Linked(root, data.words, shared);
  root.linked.setStateValue = setStateValue;
  root.linked.update(data);
}
