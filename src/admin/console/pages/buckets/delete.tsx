// Deleting a bucket, with no more in it than the dialog has shown.

import type { ComponentChildren } from 'preact';
import { adminDelete } from '../../api/admin';
import { pathOf, s3 } from '../../api/s3';
import { escapeUri } from '../../api/signer';
import { hasCode } from '../../api/transport';
import { ask } from '../../ui/dialog';
import { Field, tidy } from '../../ui/fields';
import { countOf, formatSize } from '../../ui/format';
import { showDone } from '../../ui/notice';
import { type Details, findListed, isRoot } from './catalog';

type Outcome = 'deleted' | 'grown';

function describeLoss({ objects, old_versions, logical_bytes, upload_bytes }: Details): string {
  // The bounds leave uploads out, so one that begins after this goes too.
  const soFar = upload_bytes ? `, of ${formatSize(upload_bytes)} so far,` : '';
  const uploads = ` Any unfinished uploads${soFar} go too.`;
  if (!objects && !old_versions) {
    return `It is empty. Its settings and grants will be gone.${uploads}`;
  }
  const old = countOf(
    old_versions,
    'old version or delete marker',
    'old versions and delete markers',
  );
  const contents = `${countOf(objects, 'object')}${old_versions ? ` and ${old}` : ''}`;
  const size = formatSize(logical_bytes);
  return `${contents}, ${size} in all, will be gone.${uploads} This cannot be undone.`;
}

async function askForName(name: string, warning: ComponentChildren, act: () => Promise<Outcome>) {
  const answer = await ask({
    title: `Delete ${name}`,
    content: (
      <>
        {warning}
        <Field label="Type the bucket's name to confirm" name="typed" />
      </>
    ),
    verb: 'Delete for good',
    isDangerous: true,
    isValid: ({ typed }) => tidy(typed) === name,
    act,
  });
  return answer?.value;
}

/** The node compares the figures as it deletes, so no write can slip in between. */
async function deleteWithin(shown: Details): Promise<Outcome> {
  try {
    await adminDelete(`buckets/${escapeUri(shown.name)}`, {
      force: 'true',
      max_objects: shown.objects,
      max_old_versions: shown.old_versions,
      max_bytes: shown.logical_bytes,
    });
    return 'deleted';
  } catch (error) {
    if (hasCode(error, 'PreconditionFailed')) {
      return 'grown';
    }
    throw error;
  }
}

async function askAsRoot(name: string, hasGrown = false): Promise<Outcome | undefined> {
  const details = (await findListed(name))?.details;
  if (!details) {
    throw new Error(`The bucket ${name} no longer exists.`);
  }
  const warning = (
    <>
      {hasGrown && (
        <p class="bad" role="alert">
          Nothing was deleted, because more has been written to the bucket since you were asked.
        </p>
      )}
      <p>{describeLoss(details)}</p>
    </>
  );
  const outcome = await askForName(name, warning, () => deleteWithin(details));
  return outcome === 'grown' ? askAsRoot(name, true) : outcome;
}

function askAsUser(name: string): Promise<Outcome | undefined> {
  const warning = (
    <p>
      It is deleted only if it has no objects and no old versions. Its settings and unfinished
      uploads go with it.
    </p>
  );
  return askForName(name, warning, async () => {
    await s3({ method: 'DELETE', path: pathOf(name) });
    return 'deleted';
  });
}

/** Resolves to whether the bucket was deleted. */
export async function askToDelete(name: string): Promise<boolean> {
  const outcome = await (isRoot() ? askAsRoot(name) : askAsUser(name));
  if (outcome) {
    showDone(`The bucket ${name} was deleted.`);
  }
  return !!outcome;
}
