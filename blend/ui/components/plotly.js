// Loads plotly.js once, and draws a figure that follows its container's width.
function loadPlotly(url) {
  return (window.blendPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = () => resolve(window.Plotly);
    script.onerror = (error) => {
      window.blendPlotly = undefined;
      reject(error);
    };
    document.head.append(script);
  }));
}

async function draw(element, figure, url, config = {}) {
  const Plotly = await loadPlotly(url);
  if (!element.isConnected) return;
  figure.layout.width = element.clientWidth || 600;
  const settings = { displayModeBar: false, showSendToCloud: false, showTips: false, ...config };
  await Plotly.react(element, figure.data, figure.layout, settings);
  if (element.watcher) return;
  element.watcher = new ResizeObserver(() => {
    if (!element.isConnected) {
      element.watcher.disconnect();
      Plotly.purge(element);
    } else if (element.clientWidth && element.clientWidth !== element.layout.width) {
      Plotly.relayout(element, { width: element.clientWidth });
    }
  });
  element.watcher.observe(element);
}

// A picture for a slide: wide, on white, and with text that reads from the back of a room.
function saveButton(chart, name, title, shapes = () => []) {
  if (chart.parentElement.querySelector(".blend-save")) return;
  const button = Object.assign(document.createElement("button"), { type: "button", className: "blend-save", title, ariaLabel: title });
  button.textContent = "PNG";
  button.onclick = () => {
    const [data, layout] = structuredClone([chart.data, chart.layout]);
    layout.shapes = [...(layout.shapes ?? []), ...shapes()];
    Object.assign(layout, { paper_bgcolor: "white", font: { ...layout.font, size: 18, color: "#1c1f24" }, margin: { t: 60, r: 30 } });
    const filename = `${window.blendParts.stem}-${name}`;
    window.Plotly.downloadImage({ data, layout }, { format: "png", width: 1120, height: 630, scale: 2, filename });
  };
  chart.parentElement.append(button);
}
