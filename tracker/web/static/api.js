// Talks to the server. The token travels in a header, so no cookie can be sent by another site.

export class TokenNeeded extends Error {}

export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

/** Lists repeat their key, and empty values are left out. */
export function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([key, value]) =>
    [value].flat().map((each) => [key, each]),
  );
  const text = new URLSearchParams(
    pairs.filter(([, value]) => value != null && value !== ""),
  ).toString();
  return text && `?${text}`;
}

export const linkTo = (page, values = {}) => `#/${page}${queryOf(values)}`;

async function request(path, query, options = {}) {
  const headers = { ...options.headers };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  const response = await fetch(`../api/${path}${queryOf(query)}`, { ...options, headers }).catch(
    () => {
      throw new Error("The server does not answer. Has the run ended?");
    },
  );
  if (response.status === 401)
    throw new TokenNeeded("The server needs its token. Reload the page.");
  if (!response.ok) {
    const { detail } = await response
      .json()
      .catch(() => ({ detail: `The server failed (${response.status})` }));
    throw new Error(detail);
  }
  return response;
}

export const get = async (path, query = {}) => (await request(path, query)).json();
export const upload = async (path, query, body) =>
  (await request(path, query, { method: "POST", body })).json();
export const fileAt = async (path, query = {}) =>
  URL.createObjectURL(await (await request(path, query)).blob());

export async function send(method, path, values = {}) {
  const options = {
    method,
    body: JSON.stringify(values),
    headers: { "Content-Type": "application/json" },
  };
  return (await request(path, {}, options)).json();
}

export async function download(name, path, query) {
  const href = await fileAt(path, query);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
