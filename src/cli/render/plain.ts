import type { Settings } from '../../core/settings/schema';

/** Tailscale announces a file once, to whoever is listening. After that it is one more file in Downloads. */
export const unseenFilesText = ({ watch }: Settings) =>
  `A plain file that came while nothing was watching may be in ${watch.join(' or ') || 'Downloads'}, where Tailscale's apps move them. Waybill can't tell it from the other files there.`;
