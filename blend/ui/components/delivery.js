// Saves a file that the server has made, once, however often it is offered.
export default function ({ data, setStateValue }) {
  const taken = (window.blendTaken ??= new Set());
  if (!taken.has(data.key)) Object.assign(document.createElement("a"), { href: data.url, download: data.name }).click();
  taken.add(data.key);
  setStateValue("taken", true);
}
