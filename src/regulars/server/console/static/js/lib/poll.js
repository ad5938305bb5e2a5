// Keeps what is on screen true when it can be changed from elsewhere.

const INTERVAL = 3000;

/** Call `check` every few seconds and on a return to the tab, until `element` leaves the page. */
export function poll(element, check) {
  const stopped = new AbortController();
  const timer = setInterval(run, INTERVAL);
  let running = false;

  async function run() {
    if (!element.isConnected) {
      clearInterval(timer);
      stopped.abort();
    } else if (!document.hidden && !running) {
      running = true;
      await check().catch(() => {}); // the next check asks again
      running = false;
    }
  }

  document.addEventListener("visibilitychange", run, { signal: stopped.signal });
}
