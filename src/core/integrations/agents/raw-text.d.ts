/** A file's text, embedded by the bundler. */
declare module '*.md?raw' {
  const text: string;
  export default text;
}
