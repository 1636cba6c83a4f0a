// The node's admin commands, and S3 as the admin listener serves it to the console.

import {escape, presign, signRequest} from './signer.js';

const S3_PREFIX = '/console/s3';
const STORAGE_NAME = 'talus-keys';
const PAGE_KEYS = 200;
const DOWNLOAD_SECONDS = 60;

// They last as long as the tab.
let keys = JSON.parse(sessionStorage.getItem(STORAGE_NAME));

export function isSignedIn() {
  return keys !== null;
}

export function signOut() {
  keys = null;
  sessionStorage.removeItem(STORAGE_NAME);
}

export async function signIn(accessKey, secretKey) {
  const offered = {accessKey, secretKey};
  await adminWith(offered, {method: 'GET', path: '/admin/endpoint'});
  keys = offered;
  sessionStorage.setItem(STORAGE_NAME, JSON.stringify(keys));
}

function refusal(code, message) {
  return Object.assign(new Error(message), {code});
}

// fetch cannot tell how far an upload has got.
function send(method, target, headers, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, target);
    for (const [name, value] of Object.entries(headers)) {
      request.setRequestHeader(name, value);
    }
    if (onProgress) {
      request.upload.onprogress = (event) => onProgress(event.loaded);
    }
    // Only a detached document, which runs nothing, is ever made of an answer.
    request.overrideMimeType('application/xml');
    request.onload = () => resolve(request);
    request.onerror = () => reject(refusal('NoAnswer', 'The node does not answer.'));
    request.send(body);
  });
}

async function adminWith(someKeys, request) {
  const {target, headers} = await signRequest(someKeys, 'talus', request);
  const reply = await send(request.method, target, headers, request.body);
  const answer = JSON.parse(reply.responseText);
  if (reply.status !== 200) {
    throw refusal(answer.code, answer.message);
  }
  return answer;
}

export function adminGet(path) {
  return adminWith(keys, {method: 'GET', path});
}

export function adminPost(path, fields) {
  return adminWith(keys, {method: 'POST', path, body: JSON.stringify(fields)});
}

export function deleteBucket(bucket) {
  const path = `/admin/buckets/${escape(bucket)}`;
  return adminWith(keys, {method: 'DELETE', path, query: {force: 'true'}});
}

// A browser would resolve . and .. in a path, so such a key gets its slashes escaped too.
function objectPath(bucket, key) {
  const names = [bucket, ...key.split('/')];
  return `/${names.map(escape).join(names.some((name) => /^\.\.?$/.test(name)) ? '%2F' : '/')}`;
}

function textOf(parent, tag) {
  const found = parent && parent.querySelector(tag);
  return found ? found.textContent : '';
}

async function s3(request, moreHeaders = {}, onProgress = null) {
  const {target, headers} = await signRequest(keys, 'console', request);
  const reply = await send(
      request.method, S3_PREFIX + target, {...headers, ...moreHeaders}, request.body, onProgress);
  const answer = reply.responseText ? reply.responseXML : null;
  if (reply.status >= 300) {
    const message = textOf(answer, 'Message') || `The answer is ${reply.status}.`;
    throw Object.assign(refusal(textOf(answer, 'Code'), message), {status: reply.status});
  }
  return answer;
}

// Keys are escaped in the answer, since XML cannot hold every character.
function nameIn(parent, tag) {
  return decodeURIComponent(textOf(parent, tag).replace(/\+/g, ' '));
}

export async function listObjects(bucket, prefix, token) {
  const query = {'list-type': 2, 'delimiter': '/', 'encoding-type': 'url', 'max-keys': PAGE_KEYS};
  Object.assign(query, {prefix}, token && {'continuation-token': token});
  const page = await s3({method: 'GET', path: `/${escape(bucket)}`, query});
  const folders = Array.from(
      page.querySelectorAll('CommonPrefixes'),
      (entry) => ({key: nameIn(entry, 'Prefix'), isFolder: true}));
  const objects = Array.from(page.querySelectorAll('Contents'), (entry) => {
    const size = Number(textOf(entry, 'Size'));
    return {key: nameIn(entry, 'Key'), size, modified: textOf(entry, 'LastModified')};
  });
  return {entries: [...folders, ...objects], next: textOf(page, 'NextContinuationToken')};
}

// By the folders' full paths. The first of them is where the node's page starts.
export async function folderSizes(bucket, prefix, firstKey) {
  const path = `/admin/du/${escape(`${bucket}/${prefix}`)}`;
  const query = firstKey ? {from: firstKey.slice(prefix.length)} : {};
  const report = await adminWith(keys, {method: 'GET', path, query});
  return new Map([[prefix, report], ...report.folders.map((each) => [prefix + each.name, each])]);
}

export async function hasObject(bucket, key) {
  try {
    await s3({method: 'HEAD', path: objectPath(bucket, key)});
    return true;
  } catch (error) {
    // Any other answer means that something is there, such as an object that needs its own key.
    return error.status !== 404 && error.code !== 'NoAnswer';
  }
}

export function putObject(bucket, key, file, mayReplace, onProgress) {
  const headers = mayReplace ? {} : {'if-none-match': '*'};
  return s3({method: 'PUT', path: objectPath(bucket, key), body: file}, headers, onProgress);
}

export function deleteObject(bucket, key) {
  return s3({method: 'DELETE', path: objectPath(bucket, key)});
}

export async function downloadUrl(bucket, key) {
  const path = objectPath(bucket, key);
  return S3_PREFIX + await presign(keys, 'console', location.host, path, DOWNLOAD_SECONDS);
}

export async function shareUrl(endpoint, bucket, key, seconds) {
  const {origin, host} = new URL(endpoint);
  return origin + await presign(keys, 's3', host, objectPath(bucket, key), seconds);
}
