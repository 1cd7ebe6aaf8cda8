// Asks for an empty uploader once the server has this one's files and no other is on its way.
// A file that is dropped while the uploader is being replaced waits for the new one.
const UNTIL_LISTED_MS = 2000;

class Zone {
  constructor(name) {
    this.selector = `.st-key-${name}`;
    for (const kind of ["change", "drop"]) addEventListener(kind, (event) => this.dropped(event), true);
  }

  find(selector) {
    return document.querySelector(`${this.selector} ${selector}`);
  }

  dropped(event) {
    if (!event.target.closest?.(this.selector)) return;
    this.awaited = { beyond: this.data.taken, until: performance.now() + UNTIL_LISTED_MS };
    if (!this.closing) return;
    this.held ??= new DataTransfer();
    for (const file of (event.dataTransfer ?? event.target).files) this.held.items.add(file);
    event.preventDefault();
    event.stopPropagation();
  }

  quiet() {
    const awaited = this.awaited && this.data.taken <= this.awaited.beyond && performance.now() < this.awaited.until;
    const running = !document.querySelector("[data-test-script-state=notRunning]");
    return !awaited && !running && !this.find("[data-testid=stFileChipIconSpinner]");
  }

  check() {
    clearTimeout(this.timer);
    const input = this.find("input[type=file]");
    if (!input) return;
    if (this.closing && input !== this.closing) {
      const held = this.held;
      this.closing = this.held = this.awaited = null;
      if (held) Object.assign(input, { files: held.files }).dispatchEvent(new Event("change", { bubbles: true }));
    } else if (this.data.taken && !this.closing && this.quiet()) {
      this.closing = input;
      this.send("finished", this.data.key);
    }
    if (this.data.taken || this.closing) this.timer = setTimeout(() => this.check(), 20);
  }
}

export default function ({ data, setStateValue }) {
  const zone = ((window.blendZones ??= {})[data.zone] ??= new Zone(data.zone));
  Object.assign(zone, { data, send: setStateValue }).check();
}
