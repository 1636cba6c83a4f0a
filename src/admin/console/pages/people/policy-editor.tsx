// Shows and edits the text of an identity policy.

import { adminPost } from '../../api/admin';
import { ask } from '../../ui/dialog';
import { Field, TextArea, tidy } from '../../ui/fields';
import type { Holder, PolicyText } from './model';

const EXAMPLE = JSON.stringify({
  Version: '2012-10-17',
  Statement: [
    {
      Effect: 'Allow',
      Action: ['s3:ListBucket', 's3:GetObject'],
      Resource: ['arn:aws:s3:::BUCKET', 'arn:aws:s3:::BUCKET/*'],
    },
  ],
});

function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

export function PolicyDocument({ text }: { text: string }) {
  return <pre>{indented(text)}</pre>;
}

function DocumentField({ text }: { text: string }) {
  return <TextArea label="Policy" name="document" required defaultValue={indented(text)} />;
}

/** Without a holder, the policy is a managed one. `requireFree` throws for a name that is taken. */
export function createPolicy(requireFree: (name: string) => Promise<void>, holder?: Holder) {
  return ask({
    title: holder ? 'New inline policy' : 'New policy',
    isWide: true,
    content: (
      <>
        <Field label="Name" name="name" required />
        <DocumentField text={EXAMPLE} />
      </>
    ),
    verb: 'Create',
    act: async ({ name, document }) => {
      await requireFree(tidy(name));
      await adminPost('policies/put', { name: tidy(name), document, ...holder });
      return tidy(name);
    },
  });
}

export function editPolicy({ name, document: text, dialect }: PolicyText, holder?: Holder) {
  return ask({
    title: `Edit ${name}`,
    isWide: true,
    content: (
      <>
        {dialect === 'minio' && (
          <p class="warn">This policy has MinIO’s meaning. Once it is saved, it has AWS’s.</p>
        )}
        <DocumentField text={text} />
      </>
    ),
    verb: 'Save',
    act: ({ document }) => adminPost('policies/put', { name, document, ...holder }),
  });
}
