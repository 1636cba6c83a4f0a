// A bucket's policy, as text.

import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { TextArea } from '../../ui/fields';
import { Card } from '../../ui/layout';
import { useLoad } from '../../ui/load';
import type { Bucket } from './catalog';
import { laidOut, openingsOf, opensMore, readPolicy, replacePolicy } from './policy-text';
import { Permitted } from './setting';

async function confirmOpening(old: string, next: string): Promise<boolean> {
  if (!opensMore(old, next)) {
    return true;
  }
  const message = ['Anybody, without keys, will be allowed:', ...openingsOf(next)].join('\n');
  return !!(await askToConfirm('This policy is open to all', message, 'Make it public', () => {}));
}

function askToEdit(bucket: string, old: string) {
  const example = {
    Version: '2012-10-17',
    Statement: [
      {
        Effect: 'Allow',
        Principal: { AWS: 'USER' },
        Action: ['s3:GetObject', 's3:ListBucket'],
        Resource: [`arn:aws:s3:::${bucket}`, `arn:aws:s3:::${bucket}/*`],
      },
    ],
  };
  const text = laidOut(old || JSON.stringify(example));
  return ask({
    title: `The policy of ${bucket}`,
    content: <TextArea label="Policy, in JSON" name="policy" rows={18} defaultValue={text} />,
    verb: 'Save',
    isWide: true,
    isValid: ({ policy }) => !!policy?.trim(),
    confirm: ({ policy = '' }) => confirmOpening(old, policy),
    act: ({ policy = '' }) => replacePolicy(bucket, old, policy),
  });
}

function askToRemove(bucket: string, old: string) {
  const message = 'What only this policy allows will be refused, and what it denies will not be.';
  return askToConfirm('Remove the policy', message, 'Remove', () => replacePolicy(bucket, old, ''));
}

export function PolicyTab({ bucket: { name } }: { bucket: Bucket }) {
  const actions = (text: string) => (
    <>
      <Action tone="primary" run={() => askToEdit(name, text)}>
        {text ? 'Edit the policy' : 'Write a policy'}
      </Action>
      {text && (
        <Action tone="danger" run={() => askToRemove(name, text)}>
          Remove the policy
        </Action>
      )}
    </>
  );
  return (
    <Permitted from={useLoad(() => readPolicy(name), [name])} what="policy">
      {(text) => (
        <Card title="Policy" actions={actions(text)}>
          {text ? <pre>{laidOut(text)}</pre> : <p class="faint">The bucket has no policy.</p>}
        </Card>
      )}
    </Permitted>
  );
}
