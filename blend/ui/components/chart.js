const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

// What lies one step from the ringed point: a cell of a heatmap, or a point of a path.
function neighbour(traces, [dx, dy]) {
  const [{ type, x, y, customdata }, ring] = [traces[0], traces.at(-1)];
  const step = (list, from, by) => Math.min(Math.max(from + by, 0), list.length - 1);
  if (type === "heatmap") return [step(x, x.indexOf(ring.x[0]), dx), step(y, y.indexOf(ring.y[0]), dy)];
  const same = (value, i) => value === ring.x[0] && y[i] === ring.y[0];
  return customdata[step(x, dx + dy > 0 ? x.findLastIndex(same) : x.findIndex(same), dx + dy)];
}

// Streamlit calls this again whenever the data or the theme changes.
export default async function ({ data, parentElement, setStateValue }) {
  const element =
    parentElement.querySelector(".blend-chart") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "blend-chart" }));
  element.setAttribute("role", data.address ? "application" : "img");
  element.setAttribute("aria-label", data.description);
  element.classList.toggle("clickable", Boolean(data.address || data.listing));
  saveButton(element, data.name, data.save);
  element.report = data.address ? (point) => send(setStateValue, data.address, point) : null;
  if (data.listing) element.report = (row) => window.blendViewer.open({ listing: data.listing, row });
  if (data.address) element.tabIndex = 0;
  element.onkeydown = (event) => {
    if (!ARROWS[event.key] || !element.data || !data.address) return;
    event.preventDefault();
    element.report?.(neighbour(element.data, ARROWS[event.key]));
  };
  if (element.drawn === data.figure) return;
  element.drawn = data.figure;
  await draw(element, JSON.parse(data.figure), data.plotly);
  if (element.listening || !element.on) return;
  element.listening = true;
  element.on("plotly_click", ({ points: [point] }) => {
    const cell = Array.isArray(point.pointNumber) && [point.pointNumber[1], point.pointNumber[0]];
    if (cell || point.customdata !== undefined) element.report?.(cell || point.customdata);
  });
}
