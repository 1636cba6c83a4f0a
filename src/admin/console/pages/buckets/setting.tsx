// Reads, writes and shows one of a bucket's S3 settings.

import type { ComponentChildren } from 'preact';
import { pathOf, s3, s3Document } from '../../api/s3';
import { hasCode } from '../../api/transport';
import { writeXml, type XmlMembers } from '../../api/xml';
import { Loaded, type Loading, useLoad } from '../../ui/load';
import { unless } from './catalog';
import { treeOf } from './document';

/** By their query parameters: the root element, and the code that says that there is none. */
const SETTINGS = {
  acl: ['AccessControlPolicy', ''],
  lifecycle: ['LifecycleConfiguration', 'NoSuchLifecycleConfiguration'],
  'object-lock': ['ObjectLockConfiguration', 'ObjectLockConfigurationNotFoundError'],
  publicAccessBlock: ['PublicAccessBlockConfiguration', 'NoSuchPublicAccessBlockConfiguration'],
  replication: ['ReplicationConfiguration', 'ReplicationConfigurationNotFoundError'],
  versioning: ['VersioningConfiguration', ''],
  website: ['WebsiteConfiguration', 'NoSuchWebsiteConfiguration'],
} as const;

export type Setting = keyof typeof SETTINGS;

export function requestFor(method: string, bucket: string, setting: Setting | 'policy') {
  return { method, path: pathOf(bucket), query: { [setting]: '' } };
}

/** A setting that was never made is an empty tree. */
export async function readSetting(bucket: string, setting: Setting): Promise<XmlMembers> {
  const root = await unless(s3Document(requestFor('GET', bucket, setting)), SETTINGS[setting][1]);
  return root ? treeOf(root) : {};
}

export async function putSetting(bucket: string, setting: Setting, tree: XmlMembers) {
  await s3({ ...requestFor('PUT', bucket, setting), body: writeXml(SETTINGS[setting][0], tree) });
}

export async function deleteSetting(bucket: string, setting: Setting | 'policy') {
  await s3(requestFor('DELETE', bucket, setting));
}

export function useSetting(bucket: string, setting: Setting): Loading<XmlMembers> {
  return useLoad(() => readSetting(bucket, setting), [bucket, setting]);
}

export function changedMeanwhile(what: string): Error {
  return new Error(
    `Somebody has changed ${what} meanwhile, so nothing was saved. Cancel to see it as it is now.`,
  );
}

/** Like Loaded, but a user who may not read the setting gets a sentence, and no alarm. */
export function Permitted<T>(props: {
  from: Loading<T>;
  what: string;
  children: (value: T) => ComponentChildren;
}) {
  if (hasCode(props.from.error, 'AccessDenied')) {
    return <p class="faint">You may not see this bucket's {props.what}.</p>;
  }
  return <Loaded from={props.from}>{props.children}</Loaded>;
}
