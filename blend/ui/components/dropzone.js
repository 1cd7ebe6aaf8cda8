// Asks for an empty uploader once the server has this one's files and no other is on its way.
// A file that is dropped while the uploader is being replaced waits for the new one.
// A dropped file that has not arrived after this long, and is not uploading, has been cancelled.
const GIVE_UP_MS = 10_000;
// Streamlit overlooks a file that is dropped just as another arrives. It is offered again after this long.
const OVERLOOKED_MS = 1500;

function offer(input, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  Object.assign(input, { files: transfer.files }).dispatchEvent(new Event("change", { bubbles: true }));
}

class Zone {
  constructor(name) {
    [this.selector, this.expected] = [`.st-key-${name}`, 0];
    for (const kind of ["change", "drop"]) addEventListener(kind, (event) => this.dropped(event), true);
  }

  find(selector) {
    return document.querySelector(`${this.selector} ${selector}`);
  }

  dropped(event) {
    if (!event.target.closest?.(this.selector)) return;
    const { files } = event.dataTransfer ?? event.target;
    if (!this.closing) {
      if (this.expected && !this.find("input[webkitdirectory]")) this.unlisted = [...files];
      [this.expected, this.droppedAt] = [this.expected + files.length, performance.now()];
      return this.check();
    }
    this.held = [...(this.held ?? []), ...files];
    event.preventDefault();
    event.stopPropagation();
    this.check();
  }

  quiet() {
    const awaited = this.data.taken < this.expected && performance.now() < this.droppedAt + GIVE_UP_MS;
    const running = !document.querySelector("[data-test-script-state=notRunning]");
    // A folder is expected to hold files that are turned away. Elsewhere that must stay in view.
    const folder = this.find("input[webkitdirectory]");
    const unfinished = this.find("[data-testid=stFileChipIconSpinner]") || (!folder && this.find("[data-testid=stFileChipIconError]"));
    return !running && !unfinished && (folder || !awaited);
  }

  check() {
    const input = this.find("input[type=file]");
    if (!document.querySelector(this.selector)) return;
    const listed = document.querySelectorAll(`${this.selector} [data-testid=stFileChip]`).length;
    if (Math.max(listed, this.data.taken) >= this.expected) this.unlisted = null;
    // The new uploader and word of it arrive apart. With only one, the new would be taken for the old.
    if (input && this.closing && input !== this.closing.input && this.data.key !== this.closing.key) {
      const held = this.held;
      [this.closing, this.held, this.expected] = [null, null, 0];
      if (held) offer(input, held);
    } else if (input && this.unlisted && performance.now() > this.droppedAt + OVERLOOKED_MS) {
      this.expected -= this.unlisted.length;
      offer(input, this.unlisted);
      this.unlisted = null; // Once is enough: the user may have cancelled another.
    } else if (input && this.data.taken && !this.closing && this.quiet()) {
      this.closing = { input, key: this.data.key };
      this.send("finished", this.data.key);
    }
    clearTimeout(this.timer);
    if (this.data.taken || this.closing || this.unlisted) this.timer = setTimeout(() => this.check(), 20);
  }
}

export default function ({ data, setStateValue }) {
  const zone = ((window.blendZones ??= {})[data.zone] ??= new Zone(data.zone));
  // The uploader is also new after a visit to another page.
  if (zone.data?.key !== data.key && !zone.closing) zone.expected = 0;
  Object.assign(zone, { data, send: setStateValue }).check();
}
