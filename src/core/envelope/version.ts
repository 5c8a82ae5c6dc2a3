import {
  type Entry,
  entryAt,
  fileEntry,
  type FileList,
  hashList,
  isInGit,
  LEFT_OUT,
  linkEntry,
  linksIn,
  versionId,
} from './file-list';
import { escapingLinks } from './links';
import type { Manifest } from './manifest';
import { invalidManifest } from './parse';
import { checkPath, foldName, parentOf } from './paths';
import type { Project } from './project';
import { checkLimit, failCheck, quoted } from './refusal';

/* The checks on the version that a manifest carries. Nothing about a version is recorded before it has passed them. */

type Contents = Pick<Manifest, 'files' | 'folders' | 'removed' | 'base'>;

/** All that needs no store. A whole folder is checked in full, and changes again once their start is at hand. */
export function checkProject(manifest: Contents, project: Project): void {
  const { name, start, links = [], leftOut = [] } = project;
  checkPath(name);
  if (name.includes('/')) invalidManifest(`its project's name ${quoted(name)} is not that of one folder`);
  if (!start !== !manifest.base) invalidManifest('changes to a project need both "base" and "project.start"');
  if (!start && manifest.removed?.length) invalidManifest('a whole folder cannot remove files');
  const stray =
    manifest.folders?.find((folder) => !`${folder}/`.startsWith(`${name}/`)) ??
    [...manifest.files, ...(manifest.removed ?? [])].find(({ path }) => !path.startsWith(`${name}/`))?.path;
  if (stray !== undefined) invalidManifest(`${quoted(stray)} is outside its project's folder ${quoted(name)}`);
  checkLimit('files', links.length + leftOut.length);
  for (const path of [...links.map((link) => link.path), ...leftOut]) {
    checkPath(path);
    if (isInGit(path)) invalidManifest(`its version names ${quoted(path)}, which is Git's own`);
  }
  checkAncestry(project);
  if (start) checkLinks(new Map(links.map(({ path, target }) => [path, target])));
  else rebuildList(manifest, project);
}

function checkAncestry(project: Project): void {
  if (versionId(project) !== project.version) {
    invalidManifest("its version's ID is not the hash of its file list and parents");
  }
  const listed = new Map(project.ancestors.map((ancestor) => [versionId(ancestor), ancestor]));
  const reached = new Set(project.parents);
  for (const id of reached) for (const parent of listed.get(id)?.parents ?? []) reached.add(parent);
  // An ID is a hash of the parents' IDs, so a cycle can only be written as ancestors that nothing leads to.
  if ([...listed.keys()].some((id) => !reached.has(id))) {
    invalidManifest('it lists a version that is not an ancestor of its own, as in a cycle');
  }
}

function checkLinks(targets: Map<string, string>): void {
  const [path] = escapingLinks(targets);
  if (path === undefined) return;
  const detail = `The link ${quoted(path)} leads out of its folder, or in a circle. Leave it out, then send again.`;
  failCheck('unsafe-path', detail, { path });
}

/** What a transfer makes of the list that it starts from. It is not checked. */
export function listAfter(manifest: Contents, project: Project, start: FileList = new Map()): FileList {
  const inside = (path: string) => path.slice(project.name.length + 1).normalize('NFC');
  const marks: FileList = new Map(project.leftOut?.map((path) => [path.normalize('NFC'), LEFT_OUT]));
  const list = new Map<string, Entry>(marks);
  for (const [path, entry] of start) {
    if (entry !== LEFT_OUT && (marks.size === 0 || !entryAt(marks, path))) list.set(path, entry);
  }
  for (const { path } of manifest.removed ?? []) list.delete(inside(path));
  for (const { path, target } of project.links ?? []) list.set(path.normalize('NFC'), linkEntry(target));
  for (const { path, sha256, executable } of manifest.files) {
    if (!isInGit(inside(path))) list.set(inside(path), fileEntry(sha256, executable));
  }
  return list;
}

/** The file list of the version that a manifest carries, or a failed check. */
export function rebuildList(manifest: Contents, project: Project, start?: FileList): FileList {
  const list = listAfter(manifest, project, start);
  if (hashList(list) !== project.list) invalidManifest("its files are not those that its version's ID stands for");
  const links = linksIn(list);
  checkLinks(links);
  // The envelope's own checks have compared the files of a whole folder with each other.
  if (start || links.size > 0) checkClashes(list);
  return list;
}

/** No path may lie under a file or a link, or be the same as another to a disk that ignores case. */
function checkClashes(list: FileList): void {
  const taken = new Map<string, string>();
  const folders = new Set<string>();
  const clash = (path: string) =>
    failCheck('duplicate-name', `${quoted(path)} clashes with another path. Rename one, then send again.`, { path });
  for (const [path, entry] of list) {
    if (entry === LEFT_OUT) continue;
    const folded = foldName(path);
    if (taken.has(folded)) clash(path);
    taken.set(folded, path);
    for (let folder = parentOf(folded); folder && !folders.has(folder); folder = parentOf(folder)) folders.add(folder);
  }
  for (const folder of folders) if (taken.has(folder)) clash(taken.get(folder) ?? folder);
}
