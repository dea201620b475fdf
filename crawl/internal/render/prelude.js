// Runs in each frame before the page's own scripts. Nothing here is a barrier:
// the browser has no network whatever a page undoes.
(() => {
  // A request that is to outlive its page is a beacon by another name.
  const fetch = globalThis.fetch;
  globalThis.fetch = function (resource, options) {
    const isBeacon = options?.keepalive ?? resource?.keepalive;
    const method = options?.method ?? resource?.method ?? "GET";
    return isBeacon && method.toUpperCase() == "POST" ? Promise.resolve(new Response(null, {status: 204})) : fetch.apply(globalThis, arguments);
  };
  // A page that finds no service workers does without, where one that fails to register may give up.
  delete Navigator.prototype.serviceWorker;
})();
