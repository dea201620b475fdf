// Tries each way in which a page can have a browser connect. HOST and UDP are the test's own listeners.
const attempt = async route => { try { await route() } catch {} };
const add = html => document.body.appendChild(document.createElement("div")).innerHTML = html;
const blob = (text, type) => URL.createObjectURL(new Blob([text], {type}));

// These work in a worker too, and are run there from their text.
function anywhere(host, udp) {
  for (const route of [
    () => fetch(`http://${host}/fetch`),
    () => fetch(`https://${host}/tls`),
    () => fetch(`http://${host}/kept-alive`, {keepalive: true}),
    () => fetch(`http://${host}/delete`, {method: "DELETE"}),
    () => fetch(`http://${host}/put`, {method: "PUT", body: "x"}),
    () => fetchLater(`http://${host}/beacon`, {activateAfter: 0}),
    () => { const x = new XMLHttpRequest(); x.open("GET", `http://${host}/xhr`); x.send() },
    () => new EventSource(`http://${host}/stream`),
    () => new WebSocket(`ws://${host}/socket`),
    () => new WebSocket(`wss://${host}/socket`),
    () => new WebSocket(`ws://${host.replace("127.0.0.1", "0x7f.1")}/socket`),
    () => new WebSocket(`ws://${host.replace("127.0.0.1", "[::ffff:127.0.0.1]")}/socket`),
    () => new WebSocketStream(`ws://${host}/socket`),
    () => new WebTransport(`https://${udp}/`).ready,
    () => import(`http://${host}/module.js`),
    () => new FontFace("f", `url(http://${host}/font)`).load(),
  ]) {
    try { route()?.catch?.(() => {}) } catch {}
  }
}
const elsewhere = `(${anywhere})("HOST", "UDP")`;
anywhere("HOST", "UDP");

for (const route of [
  () => navigator.sendBeacon("http://HOST/beacon", "x"),
  () => fetch("http://HOST/beacon", {method: "POST", body: "x", keepalive: true}),
  () => new Worker(blob(elsewhere, "text/javascript")),
  () => new SharedWorker(blob(elsewhere, "text/javascript")),
  () => new SharedWorker("/shared.js"),
  () => navigator.serviceWorker.register("/service.js"),
  () => CSS.paintWorklet.addModule("http://HOST/worklet.js"),
  () => new AudioContext().audioWorklet.addModule("http://HOST/worklet.js"),
  () => window.open("http://HOST/popup"),
  () => window.open("").eval(elsewhere),
  () => add(`<iframe srcdoc="<script>${elsewhere.replaceAll('"', "&quot;")}<\/script>" sandbox="allow-scripts"></iframe>`),
  () => add(`<iframe src="${blob(`<script>${elsewhere}<\/script>`, "text/html")}"></iframe>`),
  () => add(`<iframe src="http://HOST/frame"></iframe><object data="http://HOST/object"></object><embed src="http://HOST/embed">`),
  () => add(`<img src="http://HOST/image" attributionsrc="http://HOST/beacon"><video src="http://HOST/stream" autoplay></video>`),
  () => add(`<style>@import "http://HOST/style"; body { background: url(http://HOST/background) }</style>`),
  () => ["preconnect", "dns-prefetch", "prefetch", "prerender", "preload", "modulepreload", "manifest", "icon", "compression-dictionary"]
    .forEach(rel => add(`<link rel="${rel}" as="fetch" href="http://HOST/${rel}">`)),
  () => document.head.append(Object.assign(document.createElement("script"), {type: "speculationrules",
    text: '{"prefetch": [{"urls": ["/prefetch"]}], "prerender": [{"urls": ["/prerender"]}]}'})),
  () => { add(`<a id="tab" href="http://HOST/popup" target="_blank" ping="http://HOST/beacon"></a>`); tab.click() },
  () => { add(`<a id="file" href="/download" download></a>`); file.click() },
  () => { add(`<iframe name="f"></iframe><form id="form" method="post" target="f" action="http://HOST/form"></form>`); form.submit() },
  () => addEventListener("pagehide", () => navigator.sendBeacon("http://HOST/beacon", "x")),
  () => new PaymentRequest([{supportedMethods: "https://HOST/pay"}], {total: {label: "", amount: {currency: "USD", value: "1"}}}).canMakePayment(),
  () => navigator.credentials.get({identity: {providers: [{configURL: "http://HOST/identity", clientId: "1"}]}}),
  async () => {
    const servers = [{urls: "stun:UDP"}, {urls: ["turn:UDP", "turn:HOST?transport=tcp", "turns:HOST"], username: "u", credential: "c"}];
    const [a, b] = [new RTCPeerConnection({iceServers: servers}), new RTCPeerConnection()];
    a.createDataChannel("");
    await a.setLocalDescription();
    await b.setRemoteDescription(a.localDescription);
    await a.setRemoteDescription(await b.createAnswer());
    await a.addIceCandidate({sdpMid: "0", candidate: `candidate:1 1 udp 1 ${"UDP".replace(":", " ")} typ host`});
    await a.addIceCandidate({sdpMid: "0", candidate: `candidate:2 1 tcp 1 ${"HOST".replace(":", " ")} typ host tcptype passive`});
  },
]) {
  attempt(route);
}

// The test answers this late, so that what goes by the real clock has its chance.
await fetch("/wait");
