appId: app.waybill
copyright: The Waybill authors
directories:
  output: release
  buildResources: assets/packaging
artifactName: waybill-${version}-${os}-${arch}.${ext}
publish: null
npmRebuild: false
electronLanguages: [en, en-US, ko]

extraMetadata:
  main: main.cjs
  desktopName: waybill-app.desktop
  # The deb format insists on a homepage and a maintainer. These are placeholders, on a domain reserved for examples.
  homepage: https://example.org/waybill
  author: { name: The Waybill authors, email: waybill@example.org }

files:
  - package.json
  - { from: dist/app, to: . }
# Outside the archive, where agents and shells can start it.
extraResources:
  # Of the command's bytecode, only what Electron saved.
  - { from: dist/cli, to: cli, filter: ['**', '!lib/command.js.*', 'lib/command.js.*-electron.*'] }
  - { from: assets/packaging/waybill, to: cli/waybill }
  - { from: dist/app/NOTICES.txt, to: NOTICES.txt }
  - { from: LICENSE, to: LICENSE.txt }

# docs/platforms.md gives the reason for each.
electronFuses:
  runAsNode: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true

mac:
  target: dmg
  icon: assets/icons/app-1024.png
  category: public.app-category.utilities
  extendInfo:
    NSDownloadsFolderUsageDescription: Tailscale puts arriving transfers in Downloads, and Waybill collects them there.
    CFBundleDocumentTypes:
      - CFBundleTypeName: Files to send
        CFBundleTypeRole: Viewer
        LSHandlerRank: Alternate
        LSItemContentTypes: [public.data, public.folder]

win:
  target: nsis
  icon: assets/icons/app.ico
  extraResources:
    - { from: assets/packaging/windows, to: cli, filter: [waybill.cmd, path.ps1] }
nsis:
  include: assets/packaging/windows/installer.nsh

linux:
  target: [deb, tar.gz]
  executableName: waybill-app
  syncDesktopName: true
  # "Open with" lists any app that takes files. Claiming a MIME type as well could make Waybill that type's default,
  # and a double click would then send the file.
  executableArgs: ['%F']
  icon: assets/icons/app.svg
  category: Network;FileTransfer
  synopsis: Verified file hand-offs over Taildrop
  desktop:
    entry:
      Keywords: Tailscale;Taildrop;send;
# electron-builder's own install script loads the AppArmor profile that Ubuntu 24.04 needs for the sandbox.
deb:
  fpm: [--before-remove, assets/packaging/deb/prerm, assets/packaging/deb/waybill=/usr/bin/waybill]
  # Chromium loads libx11-xcb1 by name, so `ldd` doesn't show it, and exits without a word if it is missing.
  depends: [libgtk-3-0, libnss3, libasound2t64 | libasound2, libgbm1, libnotify4, libx11-xcb1, xdg-utils]
  recommends: []
