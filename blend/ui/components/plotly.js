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
