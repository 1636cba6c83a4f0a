// What a bucket opens to everybody, and the block that holds that back.

import type { XmlMembers } from '../../api/xml';
import { Action } from '../../ui/action';
import { ask, askToConfirm } from '../../ui/dialog';
import { Field } from '../../ui/fields';
import { Card, Facts } from '../../ui/layout';
import { useLoad } from '../../ui/load';
import type { Bucket } from './catalog';
import { openingsOf, readPolicy, replacePolicy, withPublicReading } from './policy-text';
import { deleteSetting, Permitted, putSetting, useSetting } from './setting';

const SWITCHES = {
  BlockPublicAcls: 'New public ACLs are refused.',
  IgnorePublicAcls: 'Public ACLs have no effect.',
  BlockPublicPolicy: 'A new public policy is refused.',
  RestrictPublicBuckets: 'A public policy allows nothing.',
};

function effectsOf(block: XmlMembers): string[] {
  return Object.entries(SWITCHES).flatMap(([name, words]) => (block[name] === 'true' ? words : []));
}

export function askToPublish(bucket: string) {
  const confirm = async (prefix: string) => {
    const keys = prefix ? `whose key starts with “${prefix}”` : 'in the bucket';
    const message = `Anybody, without keys, will be able to read every object ${keys}, also later ones.`;
    return !!(await askToConfirm(`Make ${bucket} public`, message, 'Make it public', () => {}));
  };
  return ask({
    title: `Let anybody read ${bucket}`,
    content: (
      <Field
        label="Only keys that start with"
        name="prefix"
        hint="Leave it empty for the whole bucket. This adds to the policy, and lets nobody list or write."
      />
    ),
    verb: 'Continue',
    confirm: ({ prefix = '' }) => confirm(prefix),
    act: async ({ prefix = '' }) => {
      const old = await readPolicy(bucket);
      await replacePolicy(bucket, old, withPublicReading(old, bucket, prefix));
    },
  });
}

function askToBlock(bucket: string) {
  const message =
    'No policy and no ACL, of the bucket or of an object, will let the public in. While the ' +
    'policy is public, it allows nothing to the users that it names either. Share links still work.';
  const block = Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, true]));
  return askToConfirm('Block public access', message, 'Block', () =>
    putSetting(bucket, 'publicAccessBlock', block),
  );
}

function askToLift(bucket: string) {
  const message =
    "Whatever the policy, the bucket's ACL or an object's ACL opens to everybody will be public " +
    'at once.';
  return askToConfirm('Lift the block', message, 'Lift it', () =>
    deleteSetting(bucket, 'publicAccessBlock'),
  );
}

function verdictOn({ isPublic }: Bucket, block?: XmlMembers): string {
  if (isPublic === undefined) {
    return 'You may not see whether this bucket is public.';
  }
  if (isPublic) {
    return 'The bucket is public: its policy or its ACL lets in people that it does not name.';
  }
  const remark = block?.IgnorePublicAcls === 'true' ? '' : " An object's own ACL may still be.";
  return `The bucket is not public.${remark}`;
}

export function PublicAccessCard({ bucket }: { bucket: Bucket }) {
  const { name } = bucket;
  const block = useSetting(name, 'publicAccessBlock');
  const policy = useLoad(() => readPolicy(name), [name]).value;
  const effects = effectsOf(block.value ?? {});
  const actions = block.value && (
    <>
      {effects.length ? (
        <Action run={() => askToLift(name)}>Lift the block</Action>
      ) : (
        <Action run={() => askToPublish(name)}>Let anybody read</Action>
      )}
      {effects.length < Object.keys(SWITCHES).length && (
        <Action run={() => askToBlock(name)}>Block public access</Action>
      )}
    </>
  );
  return (
    <Card title="Public access" actions={actions}>
      <p class={bucket.isPublic ? 'warn' : undefined}>{verdictOn(bucket, block.value)}</p>
      <Permitted from={block} what="public access block">
        {() => (
          <Facts
            facts={[
              ['The policy has, for everybody', openingsOf(policy ?? '').join('\n')],
              ['Block', effects.join('\n') || 'None'],
            ]}
          />
        )}
      </Permitted>
    </Card>
  );
}
