/** A backslash separates folders for the compiler, so a name with one could pass for another file. */
const isOwn = (path: string) => !/(^|\/)node_modules\/|\\|\.min\.js$/.test(path);

export const isSource = (path: string): boolean => /\.([cm]?[jt]s|[jt]sx)$/.test(path) && isOwn(path);
export const isJavaScript = (path: string): boolean => /\.([cm]?js|jsx)$/.test(path);
export const isDeclaration = (path: string): boolean => /\.d\.[cm]?ts$/.test(path);
export const isJson = (path: string): boolean => path.endsWith('.json') && isOwn(path);
export const isConfig = (path: string): boolean => /(^|\/)[jt]sconfig[^/]*$/.test(path) && isJson(path);
export const isManifest = (path: string): boolean => /(^|\/)package\.json$/.test(path) && isOwn(path);
