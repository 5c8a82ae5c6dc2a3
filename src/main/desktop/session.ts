import { app } from 'electron';

/** Electron follows the kind of session unless `--ozone-platform` says otherwise. */
const isOnWayland = () =>
  process.platform === 'linux' &&
  (app.commandLine.getSwitchValue('ozone-platform') || process.env.XDG_SESSION_TYPE) === 'wayland';

/**
 * Why there is no drop target here, if there is none. On macOS the tray icon takes drops. Under Wayland a window can't
 * place itself, stay on top or decline the keyboard, so the target would open mid-screen and take the focus.
 */
export const whyNoDropTarget = () => (process.platform === 'darwin' ? 'tray' : isOnWayland() ? 'wayland' : undefined);
