// A sitting: show a battle, take the vote, reveal the names, move on.

import { Battles } from "./battles.js";
import { askForReport } from "./report.js";
import { drawAuthors, drawEndings, SAID } from "./turns.js";

const KEYS = {
  a: "a", 1: "a", b: "b", 2: "b", t: "tie", 3: "tie", x: "both_bad", 4: "both_bad",
  s: "skip", n: "next", enter: "next", r: "raw", "?": "help",
};
// A double click must not land on whatever appears under the pointer after the first.
const DOUBLE_CLICK_MS = 250;
const CONFLICT = 409;

const find = (selector) => document.querySelector(selector);
const sitting = find("#sitting");
const battles = new Battles(sitting.dataset);
const otherTabs = new BroadcastChannel(sitting.dataset.battles);
const record = new Map(); // by model: how it has done with this voter in this sitting
let battle, shownAt, retry;
let votesCast = 0;
let deafUntil = 0;
let raw = false;

const is = (state) => sitting.dataset.state === state;
const secondsShown = () => Math.round(performance.now() - shownAt) / 1000;
const votesInWords = () => `${votesCast.toLocaleString("en")} vote${votesCast === 1 ? "" : "s"}`;

function enter(state) {
  sitting.dataset.state = state;
  find("#problem").hidden = true;
  find("#tally").textContent = votesCast ? `${votesInWords()} so far` : "";
}

function complain(message, again) {
  retry = again;
  find("#problem span").textContent = message;
  find("#problem").hidden = false;
}

function drawTurns() {
  const turns = battle.turns.map((_, index) => {
    const section = find("#turn").content.cloneNode(true);
    const count = battle.turns.length;
    section.querySelector(".prompt h2").textContent = count > 1 ? `Prompt ${index + 1} of ${count}` : "Prompt";
    drawEndings(section, battle.endings[index]);
    return section;
  });
  find("#turns").replaceChildren(...turns);
  drawTexts();
}

function drawTexts() {
  document.querySelectorAll(".turn").forEach((section, index) => {
    for (const element of section.querySelectorAll("[data-part]")) {
      const { part } = element.dataset;
      element.className = raw ? "plain" : "prose";
      element.dir = "auto";
      if (raw) element.textContent = battle.turns[index][part];
      else element.innerHTML = battle.html[index][part]; // sanitised by the server
    }
  });
}

async function advance(announcement = "") {
  enter("loading");
  try {
    battle = await battles.next();
  } catch (error) {
    return complain(error.message, advance);
  }
  find("#remark").textContent = "";
  find("#announcer").textContent = announcement;
  if (battle) {
    votesCast = Math.max(votesCast, battle.votes_cast);
    find("#category").textContent = battle.category;
    find("#category").hidden = !battle.category;
    drawTurns();
    shownAt = performance.now();
  } else {
    find("#final-tally").textContent = votesCast ? `You cast ${votesInWords()}.` : "";
  }
  drawAuthors({}, null);
  enter(battle ? "voting" : "finished");
  scrollTo(0, 0);
  find(battle ? "#question" : "#finished h1").focus({ preventScroll: true });
}

function remarkOn(names, choice, blind) {
  if (!blind) return "This pair gave an author away, so your vote is kept but not counted.";
  for (const side of ["a", "b"]) {
    const { won, seen } = record.get(names[side]) ?? { won: 0, seen: 0 };
    record.set(names[side], { won: won + (side === choice), seen: seen + 1 });
  }
  const { won, seen } = record.get(names[choice]) ?? {};
  return seen > 1 ? `In this sitting you have picked ${names[choice]} in ${won} of its ${seen} battles.` : "";
}

/** Send a vote or a skip. Sending it twice is harmless, so a failure can always be retried. */
async function send(request, then, again) {
  if (!is("voting")) return;
  enter("sending");
  let result;
  try {
    result = await request();
  } catch (error) {
    if (error.status === CONFLICT) return advance(error.message);
    enter("voting");
    return complain(`${error.message} That was not saved.`, again);
  }
  otherTabs.postMessage(battle.token);
  return then(result);
}

function vote(choice) {
  const reveal = ({ model_a: a, model_b: b, blind }) => {
    votesCast += 1;
    if (a === null) {
      deafUntil = performance.now() + DOUBLE_CLICK_MS;
      return advance(`${SAID[choice]} ${votesInWords()} so far.`).then(() => find("#tally").prepend(`${SAID[choice]} `));
    }
    const remark = remarkOn({ a, b }, choice, blind);
    drawAuthors({ a, b }, choice);
    find("#remark").textContent = `${SAID[choice]} ${remark}`;
    find("#announcer").textContent = `${SAID[choice]} A was ${a}. B was ${b}. ${remark}`;
    enter("revealed");
    find("[data-action=next]").focus({ preventScroll: true });
  };
  return send(() => battles.vote(battle, choice, secondsShown()), reveal, () => vote(choice));
}

const ACTIONS = {
  skip: () => send(() => battles.skip(battle, secondsShown()), () => advance("Skipped."), ACTIONS.skip),
  next: () => is("revealed") && advance(),
  retry: () => retry(),
  report: () => askForReport(sitting.dataset.report.replace("TOKEN", battle.token)),
  help: () => find("#help").showModal(),
  raw() {
    raw = !raw;
    find("[data-action=raw]").setAttribute("aria-pressed", raw);
    if (battle) drawTexts();
  },
};

function act(action) {
  if (action in ACTIONS) ACTIONS[action]();
  else if (performance.now() > deafUntil) vote(action);
}

sitting.addEventListener("click", (event) => {
  const action = event.target.closest("[data-action]")?.dataset.action;
  if (action && (event.detail < 2 || action === "raw")) act(action);
});

document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const onControl = event.key === "Enter" && event.target.closest("a, button, summary");
  if (!action || modified || onControl || find("dialog[open]") || !find("#shortcuts").checked) return;
  event.preventDefault();
  if (!event.repeat) act(action);
});

otherTabs.addEventListener("message", ({ data: token }) => {
  battles.forgetAhead();
  if (token === battle?.token && is("voting")) advance("That pair was settled in another tab.");
});

find("#shortcuts").checked = localStorage.getItem("pairena-shortcuts") !== "false";
find("#shortcuts").addEventListener("change", ({ target }) => localStorage.setItem("pairena-shortcuts", target.checked));

advance();
