// The page's part in OpenID Connect's authorization code flow. The node talks to the provider.

import { jsonOf } from '../../api/admin';
import { send } from '../../api/transport';

const STORAGE_NAME = 'talus-sign-on';
const ENDPOINT = '/console/sign-on';
/** The node may wait 5 s each for the provider's configuration, its token and its keys. */
const SILENCE_MS = 20_000;

/** What this tab keeps while the browser is at the provider. */
interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  hash: string;
}

function base64url(bytes: Uint8Array): string {
  const text = btoa(String.fromCharCode(...bytes));
  return text.replace(/\+/g, '-').replace(/\//g, '_').replace(/=/g, '');
}

function randomText(): string {
  return base64url(crypto.getRandomValues(new Uint8Array(32)));
}

function redirectUri(): string {
  return `${location.origin}/`;
}

export async function leaveForProvider(): Promise<void> {
  const client = jsonOf<{ authorization_endpoint: string; client_id: string; scope: string }>(
    await send('GET', ENDPOINT, {}),
  );
  const [state, nonce, verifier] = [randomText(), randomText(), randomText()];
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier));
  const url = new URL(client.authorization_endpoint);
  const scopes = new Set(['openid', ...client.scope.split(/[\s,]+/).filter(Boolean)]);
  for (const [name, value] of Object.entries({
    response_type: 'code',
    client_id: client.client_id,
    scope: [...scopes].join(' '),
    redirect_uri: redirectUri(),
    state,
    nonce,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: 'S256',
  })) {
    url.searchParams.set(name, value);
  }
  const attempt: Attempt = { state, nonce, verifier, hash: location.hash };
  sessionStorage.setItem(STORAGE_NAME, JSON.stringify(attempt));
  location.assign(url);
}

export function hasReturned(): boolean {
  return new URLSearchParams(location.search).has('state');
}

/** Returns the ID token. The code leaves the address, and the attempt the tab, in any case. */
export async function redeemCode(): Promise<string> {
  const answer = new URLSearchParams(location.search);
  const attempt: Attempt | null = JSON.parse(sessionStorage.getItem(STORAGE_NAME) ?? 'null');
  sessionStorage.removeItem(STORAGE_NAME);
  history.replaceState(null, '', location.pathname);
  // Without this, another site could sign the browser in as somebody else, or show its own words.
  if (!attempt || attempt.state !== answer.get('state')) {
    throw new Error('This sign-in was not begun in this tab. Try again.');
  }
  if (attempt.hash) {
    location.replace(attempt.hash);
  }
  const code = answer.get('code');
  if (!code) {
    const reason = answer.get('error_description') ?? answer.get('error') ?? 'no reason given';
    throw new Error(`The provider has not signed you in: ${reason}`);
  }
  const body = JSON.stringify({
    code,
    code_verifier: attempt.verifier,
    nonce: attempt.nonce,
    redirect_uri: redirectUri(),
  });
  const reply = await send('POST', ENDPOINT, {}, body, { silenceMs: SILENCE_MS });
  return jsonOf<{ id_token: string }>(reply).id_token;
}
