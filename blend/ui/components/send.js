// Sends a gesture to the server's Listener, and gives its serial number. Those only ever rise.
function send(setStateValue, address, value) {
  const serial = (window.blendSerial = Math.max(Date.now(), (window.blendSerial ?? 0) + 1));
  setStateValue("gesture", { serial, address, value });
  return serial;
}
