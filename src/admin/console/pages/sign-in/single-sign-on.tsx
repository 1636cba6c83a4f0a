// Signing in through the node's OpenID provider, and choosing a role.

import { useEffect, useState } from 'preact/hooks';
import { loadSettings } from '../../api/admin';
import { begin } from '../../api/session';
import { messageOf } from '../../api/transport';
import { Name } from '../../ui/layout';
import { useLoad } from '../../ui/load';
import { hasReturned, leaveForProvider, redeemCode } from './code-flow';
import { assumeRole, listRoles, type Role } from './roles';

interface Offer {
  token: string;
  roles: Role[];
}

/** Returns nothing if there was no choice, and the session has begun. */
async function comeBack(): Promise<Offer | undefined> {
  const token = await redeemCode();
  const roles = await listRoles(token);
  if (roles.length > 1 || !roles[0]) {
    return { token, roles };
  }
  begin(await assumeRole(token, roles[0]));
  return undefined;
}

/** The ID token stays in this component's memory, and is never stored. */
export function SingleSignOn() {
  const provider = useLoad(loadSettings, []).value?.oidc_provider;
  const [isWaiting, setWaiting] = useState(hasReturned);
  const [offer, setOffer] = useState<Offer>();
  const [failure, setFailure] = useState('');
  const attempt = (work: Promise<unknown>) => {
    setFailure('');
    work
      .catch((error) => {
        setOffer(undefined);
        setFailure(messageOf(error));
      })
      .finally(() => setWaiting(false));
  };
  useEffect(() => {
    if (hasReturned()) {
      attempt(comeBack().then(setOffer));
    }
  }, []);
  if (isWaiting) {
    return <p role="status">Signing you in…</p>;
  }
  if (offer) {
    return (
      <>
        <h2>Choose a role</h2>
        {offer.roles.map((role) => (
          <button
            key={role.arn}
            type="button"
            onClick={() => attempt(assumeRole(offer.token, role).then(begin))}
          >
            <Name>{role.name}</Name>
          </button>
        ))}
      </>
    );
  }
  return (
    <>
      {provider && (
        <button type="button" onClick={() => attempt(leaveForProvider())}>
          Use single sign-on
        </button>
      )}
      <p class="bad name" role="alert">
        {failure}
      </p>
    </>
  );
}
