// The way from the bucket's top to the folder that is shown.

import { Fragment } from 'preact';
import { Name } from '../../ui/layout';
import { Link, type Place } from '../../ui/place';

/** The first page of a folder, in the same view of the same bucket. */
export function placeOfFolder({ page, bucket, tab, deleted }: Place, prefix: string): Place {
  return { page, bucket, tab, deleted, prefix };
}

export function Crumbs({ place, folder }: { place: Place; folder: string }) {
  const names = folder.split('/').slice(0, -1);
  return (
    <nav class="crumbs" aria-label="Folders">
      <Link to={placeOfFolder(place, '')}>Top</Link>
      {names.map((name, depth) => {
        const prefix = `${names.slice(0, depth + 1).join('/')}/`;
        return (
          <Fragment key={prefix}>
            {' / '}
            <Link to={placeOfFolder(place, prefix)}>
              <Name>{name || '(no name)'}</Name>
            </Link>
          </Fragment>
        );
      })}
    </nav>
  );
}
