// Tells the server who this is and which sitting the tab had, then keeps the new session's token.
// A new tab has no token of its own, and starts from the browser's most recent one.
function visitor() {
  if (!localStorage.getItem("blend visitor")) {
    const bytes = crypto.getRandomValues(new Uint8Array(24));
    localStorage.setItem("blend visitor", Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
  }
  return localStorage.getItem("blend visitor");
}

export default function ({ data, setStateValue }) {
  loadPlotly(data.plotly); // This is on every page and runs first, so the first chart waits less.
  gestures().heard();
  document.documentElement.lang = data.language;
  for (const [name, said] of Object.entries(data.uploader)) {
    document.documentElement.style.setProperty(`--blend-${name}`, JSON.stringify(said));
  }
  if (data.wanted) {
    document.cookie = `blend_language=${data.wanted}; path=/; max-age=31536000; samesite=strict`;
    return location.reload();
  }
  if (data.owner) localStorage.setItem("blend owner", data.owner);
  if (!data.known) {
    const own = sessionStorage.getItem("blend");
    const tab = own ?? localStorage.getItem("blend") ?? "";
    const owner = localStorage.getItem("blend owner") ?? "";
    setStateValue("hello", { session: data.token, visitor: visitor(), owner, tab, own: Boolean(own) });
    return;
  }
  const keep = () => localStorage.setItem("blend", data.token);
  sessionStorage.setItem("blend", data.token);
  keep();
  document.cookie = "blend=1; path=/; max-age=31536000; samesite=strict";
  window.onfocus = keep;
}
