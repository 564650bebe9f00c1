// The voting API, with the next battle always fetched ahead.

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const TIMEOUT_MS = 20_000;

async function post(url, body) {
  let response;
  try {
    response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  } catch {
    throw new Refused("The server cannot be reached.", 0);
  }
  if (response.status === 204) return null;
  const data = await response.json().catch(() => ({}));
  if (response.ok) return data;
  const message = typeof data.detail === "string" ? data.detail : "The server could not do that.";
  throw new Refused(message, response.status);
}

export class Battles {
  #urls;
  #ahead = null;

  constructor(urls) {
    this.#urls = urls;
  }

  /** The next battle, or null if there is none left. */
  async next() {
    const ahead = await this.#ahead;
    this.#ahead = null;
    // Closing a battle can free answers, so "none" from before is worth asking again.
    const battle = ahead ?? (await this.#fetch(""));
    if (battle) this.#ahead = this.#fetch(battle.token).catch(() => null);
    return battle;
  }

  /** Another tab has been voting, so what was fetched ahead may be spent. */
  forgetAhead() {
    this.#ahead = null;
  }

  vote(battle, choice, seconds) {
    return post(this.#urls.vote.replace("TOKEN", battle.token), { choice, seconds });
  }

  skip(battle, seconds) {
    return post(this.#urls.skip.replace("TOKEN", battle.token), { seconds });
  }

  #fetch(showing) {
    return post(this.#urls.battles, { html: true, resume: true, showing });
  }
}
