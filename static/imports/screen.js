// The upload screen tries each change at once, so that the battle and the report follow it.

const POLL_MS = 200;
const PAUSE_MS = 250; // arrow keys change a closed list at every step
const find = (selector) => document.querySelector(selector);
const changes = new Map(); // by id, the controls that have changed since the form was last sent
let isChecking = false;
let timer;

async function pageAt(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, response };
}

// Returns the page of the dry run, once that has ended.
async function tried(form) {
  const body = new URLSearchParams(new FormData(form));
  let { page, response } = await pageAt(form.action, { method: "POST", body });
  if (response.ok) history.replaceState(null, "", response.url);
  while (page.querySelector("[data-follow]")) {
    find("#verdict").textContent = page.querySelector("[data-follow] label").textContent;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    ({ page, response } = await pageAt(response.url));
  }
  return page;
}

// Takes the new page's report, and keeps the user's place and any newer changes.
function show(page) {
  const focused = document.activeElement;
  const scrolled = [...document.querySelectorAll(".glimpse")].map((one) => [one.id, one.scrollLeft]);
  page.querySelector("#more-options").open ||= find("#more-options").open;
  page.querySelector("#check").hidden = true;
  const verdict = find("#verdict"); // a live region is heard only if it stays the same element
  const fresh = page.querySelector("#verdict");
  verdict.replaceChildren(...fresh.childNodes);
  const unsent = [...changes.values(), ...(focused.type === "text" ? [focused] : [])];
  fresh.replaceWith(verdict);
  find("#report").replaceWith(page.querySelector("#report"));
  for (const { id, value, checked } of unsent) Object.assign(document.getElementById(id) ?? {}, { value, checked });
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo(left, 0);
  document.getElementById(focused.id)?.focus({ preventScroll: true });
}

async function check() {
  if (isChecking) return;
  isChecking = true;
  changes.clear();
  const page = await tried(find("#screen")).catch(() => null);
  isChecking = false;
  if (page?.querySelector("#screen")) show(page);
  else {
    find("#screen").ariaBusy = null;
    find("#verdict").textContent = page?.querySelector("main p")?.textContent ?? "The server did not answer. Reload the page.";
  }
  if (changes.size) wait();
}

function wait() {
  find("#screen").ariaBusy = "true";
  find("#load")?.setAttribute("disabled", "");
  find("#verdict").textContent = "Checking…";
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
}

// Only one column can be the prompt, so the column that was gives way.
function makeOnlyOne(select) {
  if (["", "unused", "wide"].includes(select.value)) return;
  for (const other of document.getElementsByName(select.name)) {
    if (other === select || other.value !== select.value) continue;
    other.value = "unused";
    changes.set(other.id, other);
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.form?.id !== "screen") return;
  if (target.name.startsWith("use-")) makeOnlyOne(target);
  changes.set(target.id, target);
  wait();
});

// While a check runs, the form's address is that of a dry run which has been closed.
document.addEventListener("submit", (event) => {
  if (event.target.id !== "screen") return;
  if (isChecking || !event.submitter?.name) event.preventDefault();
  else clearTimeout(timer);
});

find("#check")?.setAttribute("hidden", "");
