// Keeps an edit and the click that follows it at once from getting in each other's way.
const BUTTON = "[data-testid=stButton] button";
const LINK = "[data-testid=stTopNavLink]";
const BOX = "textarea, input:is([type=text], [type=number], [type=range]):not([role=combobox])";
const AFTER_EDIT_MS = 3000;
const AFTER_ANYTHING_MS = 300;

class Gestures {
  constructor() {
    this.waitUntil = 0;
    const on = (kind, act) => addEventListener(kind, act, true);
    on("input", ({ target }) => (this.edited = target.matches(BOX) ? target : null));
    on("focusout", ({ target }) => target === this.edited && this.expect(AFTER_EDIT_MS));
    for (const kind of ["pointerup", "keyup"])
      on(kind, ({ target }) => target.closest?.(LINK) || this.expect(AFTER_ANYTHING_MS));
    // The box stays in focus until the click is whole. Its edit could move the button from under the pointer.
    on("mousedown", (event) => this.box() && event.target.closest(`${BUTTON}, ${LINK}`) && event.preventDefault());
    on("keydown", (event) => this.comma(event));
    on("keyup", ({ target }) => this.thousands(target));
    on("click", (event) => this.click(event));
    on("keydown", (event) => this.shortcut(event));
  }

  box() {
    return document.activeElement?.matches(BOX) ? document.activeElement : null;
  }

  expect(ms) {
    this.waitUntil = Math.max(this.waitUntil, performance.now() + ms);
  }

  heard() {
    if (this.waitUntil > performance.now()) this.edited = null;
    this.waitUntil = 0;
  }

  busy() {
    return performance.now() < this.waitUntil || document.querySelector("[data-testid=stFileChipIconSpinner]");
  }

  async click(event) {
    const target = event.target.closest(`${BUTTON}, ${LINK}`);
    if (!target || this.replaying) return;
    const box = this.box();
    box?.blur();
    const refused = ["customError", "rangeOverflow", "rangeUnderflow", "badInput"].some((fault) => box?.validity[fault]);
    // A change of page drops the widgets, with whatever the server has not yet heard of them.
    if (!refused && !(target.matches(LINK) && this.busy())) return;
    event.preventDefault();
    event.stopPropagation();
    if (refused) return;
    this.held = target;
    while (this.busy()) await new Promise((resolve) => setTimeout(resolve, 15));
    if (this.held !== target) return;
    this.replaying = true;
    [...document.querySelectorAll(LINK)].find((link) => link.href === target.href)?.click();
    this.replaying = false;
  }

  // A browser drops a comma from a number box, which would make 5 of 0,5.
  comma(event) {
    if (event.key !== "," || event.target.type !== "number") return;
    event.preventDefault();
    event.target.comma = true;
    document.execCommand("insertText", false, ".");
  }

  // Three digits after it show that it stood between thousands, except in a percentage.
  thousands(box) {
    if (!box.comma || !/^[1-9]\d*\.\d{3}$/.test(box.value) || box.ariaLabel.includes("%")) return;
    box.comma = false;
    const digits = box.value.replace(".", "");
    box.select();
    document.execCommand("insertText", false, digits);
  }

  shortcut(event) {
    const key = event.key?.toLowerCase();
    const typing = event.target.matches?.("textarea, input:not([type=range], [type=checkbox])");
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || (typing && this.edited)) return;
    event.preventDefault();
    document.querySelector(`.st-key-${key === "y" || event.shiftKey ? "redo" : "undo"} button`)?.click();
  }
}

const gestures = () => (window.blendGestures ??= new Gestures());
