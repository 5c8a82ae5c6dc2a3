import { ask } from './window';

const TRANSFER = 'transfer://files';

/** The manifest path that an address in the file at `base` means, unless it leads out of the transfer. */
export function pathWithin(base: string, address: string): string | undefined {
  try {
    const { href, pathname } = new URL(address, `${TRANSFER}/${base.split('/').map(encodeURIComponent).join('/')}`);
    return href.startsWith(`${TRANSFER}/`) ? decodeURIComponent(pathname.slice(1)) : undefined;
  } catch {
    return undefined;
  }
}

/** Scrolls to a place in the page, shows another file of the transfer, or has the window ask about a link. */
export function follow(base: string, address: string, page = document): void {
  const path = pathWithin(base, address);
  const name = address.slice(1);
  if (address.startsWith('#')) (page.getElementById(name) ?? page.getElementsByName(name)[0])?.scrollIntoView();
  else ask(path === undefined ? { type: 'link', address } : { type: 'choose', path });
}
