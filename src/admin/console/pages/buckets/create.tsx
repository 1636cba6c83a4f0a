// Making a bucket.

import { adminPost } from '../../api/admin';
import { pathOf, s3 } from '../../api/s3';
import { hasCode, messageOf } from '../../api/transport';
import { type Answers, ask } from '../../ui/dialog';
import { Check, Choice, Field, tidy } from '../../ui/fields';
import { showDone, showProblem } from '../../ui/notice';
import { findListed, isRoot } from './catalog';
import { loadUserNames } from './grants';
import { putSetting } from './setting';

const NAME_RULE = 'A bucket name has 3 to 63 lower-case letters, digits, dots and hyphens.';

function checkName(name: string): void {
  if (/^\d+(\.\d+){3}$/.test(name)) {
    throw new Error('A bucket name cannot look like an IP address.');
  }
  if (!/^[a-z0-9.-]{3,63}$/.test(name)) {
    throw new Error(NAME_RULE);
  }
  if (/^[.-]|[.-]$|\.\./.test(name)) {
    throw new Error('A bucket name starts and ends with a letter or a digit, and has no “..”.');
  }
}

async function createAsUser(name: string): Promise<void> {
  try {
    await s3({ method: 'PUT', path: pathOf(name) });
  } catch (error) {
    throw hasCode(error, 'AccessDenied')
      ? new Error('You may not create this bucket. The operator can make one for you.')
      : error;
  }
}

async function create(answers: Answers): Promise<void> {
  const name = tidy(answers.bucket);
  checkName(name);
  // Both S3 and the admin command take a repeat for a success.
  if (await findListed(name)) {
    throw new Error(`The bucket ${name} exists already.`);
  }
  if (isRoot()) {
    await adminPost('buckets/create', { bucket: name, owner: answers.owner });
  } else {
    await createAsUser(name);
  }
  try {
    if (answers.versioning) {
      await putSetting(name, 'versioning', { Status: 'Enabled' });
    }
    showDone(`The bucket ${name} was created.`);
  } catch (error) {
    showProblem(`The bucket ${name} was created, but keeps no versions. ${messageOf(error)}`);
  }
}

export async function askToCreate() {
  const owners = isRoot() ? ['root', ...(await loadUserNames())] : [];
  return ask({
    title: 'New bucket',
    content: (
      <>
        <Field label="Name" name="bucket" required />
        {owners.length > 0 && (
          <Choice
            label="Owner"
            name="owner"
            choices={owners.map((name) => [name, name])}
            hint="The owner may do everything in the bucket. It cannot be changed later."
          />
        )}
        <Check label="Keep old versions of what is replaced or deleted" name="versioning" />
      </>
    ),
    verb: 'Create',
    act: create,
  });
}
