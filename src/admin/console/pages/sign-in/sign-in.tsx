// Signing in with a pair of keys, or by single sign-on.

import { useState } from 'preact/hooks';
import { adminWith } from '../../api/admin';
import { callWith } from '../../api/s3';
import { begin, endedBecause, type Session } from '../../api/session';
import type { Keys } from '../../api/signer';
import { hasCode, messageOf, Refusal } from '../../api/transport';
import { textOf } from '../../api/xml';
import { Field, tidy } from '../../ui/fields';
import { useStore } from '../../ui/store';
import { SingleSignOn } from './single-sign-on';

const ROOT_ARN = 'arn:aws:iam::000000000000:root';

async function identify(keys: Keys): Promise<Session> {
  try {
    const arn = textOf(await callWith(keys, 'sts:GetCallerIdentity'), 'Arn');
    return { keys, isRoot: arn === ROOT_ARN, name: arn.replace(/^.*[:/]/, '') };
  } catch (error) {
    if (!(error instanceof Refusal) || error.status < 500) {
      throw error;
    }
    // Root must get in while the store is not serving, to see why.
    await adminWith(keys, { method: 'GET', path: '/admin/status' }).catch(() => {
      throw error;
    });
    return { keys, isRoot: true, name: 'root' };
  }
}

function pasted(form: FormData, name: string): string {
  return tidy(String(form.get(name))).replace(/^[“‘](.*)[”’]$/, '$1');
}

async function signIn(form: FormData): Promise<void> {
  const keys = { accessKey: pasted(form, 'access'), secretKey: pasted(form, 'secret') };
  if (/[^!-~]/.test(keys.accessKey)) {
    throw new Error('The access key has a space, or a character that no key has.');
  }
  try {
    begin(await identify(keys));
  } catch (error) {
    throw hasCode(error, 'SignatureDoesNotMatch') ? new Error('The secret key is wrong.') : error;
  }
}

export function SignInPage() {
  const ended = useStore(endedBecause);
  const [failure, setFailure] = useState('');
  if (!window.isSecureContext) {
    return (
      <div class="card narrow">
        <h1>Sign in</h1>
        <p>
          A browser signs requests only over HTTPS, or to localhost. Start the node with
          --admin-tls, or reach it through an SSH tunnel.
        </p>
      </div>
    );
  }
  const submit = (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    signIn(new FormData(event.currentTarget)).catch((error) => setFailure(messageOf(error)));
  };
  return (
    <form class="card narrow" onSubmit={submit}>
      <h1>Sign in</h1>
      <SingleSignOn />
      <Field label="Access key" name="access" required autocomplete="username" autofocus />
      <Field
        label="Secret key"
        name="secret"
        required
        type="password"
        autocomplete="current-password"
      />
      <p class="bad" role="alert">
        {failure || ended}
      </p>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}
