// Signs in, and shows the page that the address names.

import {isSignedIn, signIn, signOut} from './api.js';
import {bucketsPage} from './buckets.js';
import {element, field, showNotice} from './dom.js';
import {objectsPage} from './objects.js';
import {overviewPage} from './overview.js';
import {usersPage} from './users.js';

const PAGES = new Map([
  ['overview', overviewPage],
  ['buckets', bucketsPage],
  ['objects', objectsPage],
  ['users', usersPage],
]);
const WRONG_KEYS = ['InvalidAccessKeyId', 'SignatureDoesNotMatch'];

let drawings = 0;
let refreshTimer = 0;

function signInPage() {
  const title = element('h1', {}, 'Sign in with the root keys');
  if (!window.isSecureContext) {
    const reason = 'A browser signs requests only over HTTPS, or to localhost. Start the node ' +
        'with --admin-tls, or reach it through an SSH tunnel.';
    return [element('div', {className: 'card narrow'}, title, element('p', {}, reason))];
  }
  const form = element(
      'form', {className: 'card narrow'}, title,
      field('Access key', {name: 'access', required: true, autocomplete: 'username'}),
      field('Secret key',
            {name: 'secret', required: true, type: 'password', autocomplete: 'current-password'}),
      element('button', {className: 'primary'}, 'Sign in'));
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await signIn(form.elements.access.value.trim(), form.elements.secret.value.trim());
      await draw();
    } catch (error) {
      showNotice(error.message);
    }
  };
  return [form];
}

function markPage(name) {
  const pages = document.getElementById('pages');
  const shown = name === 'objects' ? 'buckets' : name;
  pages.hidden = !isSignedIn();
  for (const anchor of pages.querySelectorAll('a')) {
    anchor.ariaCurrent = anchor.hash === `#page=${shown}` ? 'page' : null;
  }
}

// Makes a handler that runs the action, and then shows the page as it is now.
function change(action) {
  return async () => {
    const failure = await action().then(() => '', (error) => error.message);
    await draw(failure);
  };
}

async function draw(notice = '') {
  const drawing = ++drawings;
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const name = PAGES.has(place.page) ? place.page : 'overview';
  const page = isSignedIn() ? PAGES.get(name) : signInPage;
  clearTimeout(refreshTimer);
  markPage(name);
  let content = [];
  let failure = null;
  try {
    content = await page(place, change);
  } catch (error) {
    failure = error;
  }
  // A slow answer must not replace a later page.
  if (drawing !== drawings) {
    return;
  }
  if (failure && WRONG_KEYS.includes(failure.code)) {
    signOut();
    await draw(failure.message);
    return;
  }
  document.getElementById('page').replaceChildren(...content);
  showNotice(failure ? failure.message : notice);
  if (page.refreshMs) {
    refreshTimer = setTimeout(refresh, page.refreshMs, page);
  }
}

// A tab that nobody looks at costs the node nothing.
function refresh(page) {
  if (document.hidden) {
    refreshTimer = setTimeout(refresh, page.refreshMs, page);
  } else {
    draw();
  }
}

document.getElementById('sign-out').onclick = () => {
  signOut();
  draw();
};
window.onhashchange = () => draw();
draw();
