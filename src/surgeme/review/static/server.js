// Requests. Addresses are relative, and so carry the token of the page's own.

/** A failure that the user can act on, as opposed to a fault in these scripts. */
export class Refusal extends Error {}

/** The headers and the whole body, since the server may stop between the two. */
export async function request(path, options = {}) {
  let response, body;
  try {
    response = await fetch(`api/${path}`, options);
    body = await response.arrayBuffer();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Refusal(
      "Surgeme has stopped. Start “surgeme review” again, and open its new address.",
    );
  }
  const answer = { headers: response.headers, body };
  if (response.ok) return answer;
  const json = response.headers.get("Content-Type") === "application/json";
  throw new Refusal(json ? parsed(answer).error : textOf(answer));
}

const textOf = (answer) => new TextDecoder().decode(answer.body);
const parsed = (answer) => JSON.parse(textOf(answer));

export async function get(path, signal) {
  return parsed(await request(path, { signal }));
}

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return parsed(await request(path, { method: "POST", headers, body: JSON.stringify(body) }));
}

/** Calls `show` with a job's status until it ends, and resolves with the last. */
export async function follow(name, job, show, signal) {
  while (job?.state === "running") {
    show(job);
    job = await get(`jobs/${name}`, signal);
  }
  return job;
}

export function unpacked(text) {
  if (text == null) return null;
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Float64Array(bytes.buffer);
}
