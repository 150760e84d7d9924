// Puts a recorded page in place of this document's content. It runs where no script of the page's may.
//
// The nodes are made one by one, since a parser would mend markup that a script had made otherwise.

import { LostStates } from "./lost_states.js";

const SVG = "http://www.w3.org/2000/svg";
const NAMESPACES = { svg: SVG, math: "http://www.w3.org/1998/Math/MathML" };
const HOLD_HTML = /^(foreignObject|desc|title|annotation-xml)$/;
const NEVER_MADE = /^(script|meta)$/i;
const NEVER_SET = /^(on|__playwright|http-equiv$|autofocus$|autoplay$|srcdoc$|integrity$|ping$)/i;
const LOADING_MILLISECONDS = 5000;

/** The building of one page. What it could not put back is in `losses`. */
class Rebuilder {
  constructor(frames, uploads) {
    this.frames = frames;
    this.uploads = uploads;
    this.losses = { frames: 0, layers: 0, sheets: [], unused: [], hosts: [], fading: false, invalid: false };
    this.loads = [];
    this.roots = [];
    // What has to wait until a node is in its document, or until the page is laid out.
    this.onceAttached = [];
    this.onceLaidOut = [];
    this.hosts = [];
    this.unselected = new Set();
  }

  fill(document, { tree, doctype }) {
    if (document !== globalThis.document) {
      document.open();
      document.write(doctype ? "<!doctype html>" : "");
      document.close();
    }
    document.adoptedStyleSheets = [];
    this.roots.push(document);
    const top = this.element(document, tree, null, document);
    document.replaceChild(top, document.documentElement);
    for (const step of this.onceAttached.splice(0)) step();
  }

  element(document, [tag, attributes, ...children], outer, root) {
    const namespace = NAMESPACES[tag] ?? (tag === tag.toUpperCase() ? null : outer);
    const element = made(document, tag, namespace);
    const isFrame = /^i?frame$/.test(element.localName);
    for (const [name, value] of Object.entries(attributes)) {
      if (!NEVER_SET.test(name) && !(isFrame && name === "src")) setAttribute(element, name, value);
    }
    this.append(element, children, HOLD_HTML.test(tag) ? null : namespace, root);
    this.restore(element, attributes);
    if (isFrame) this.onceAttached.push(() => this.fillFrame(element, attributes.src ?? ""));
    else this.awaitLoading(element);
    if (element.localName.includes("-") && !element.shadowRoot && !namespace) this.hosts.push(element);
    return element;
  }

  append(parent, children, namespace, root) {
    const document = parent.ownerDocument;
    for (const child of children) {
      const [tag, attributes, ...inner] = typeof child === "string" ? [] : child;
      if (tag === undefined) {
        parent.append(child);
      } else if ("__playwright_shadow_root_" in attributes) {
        this.roots.push(parent.attachShadow({ mode: "open" }));
        this.append(parent.shadowRoot, inner, null, parent.shadowRoot);
      } else if ("__playwright_style_sheet_" in attributes) {
        const sheet = new document.defaultView.CSSStyleSheet();
        sheet.replaceSync(attributes.__playwright_style_sheet_);
        root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
      } else if (!NEVER_MADE.test(tag) || attributes.name === "viewport") {
        parent.append(this.element(document, child, namespace, root));
      }
    }
  }

  /** Puts back the state that no attribute holds. */
  restore(element, attributes) {
    const state = (name) => attributes[`__playwright_${name}_`];
    const hasFixedValue = /^(file|checkbox|radio|submit|reset|button|image)$/.test(element.type);
    if (state("value") !== undefined && !hasFixedValue) element.value = state("value");
    if (state("value") && element.type === "file") this.chooseFiles(element, state("value").split("\\").at(-1));
    if (state("checked") !== undefined) element.checked = state("checked") === "true";
    if (state("selected") !== undefined) this.onceAttached.push(() => element.selected = state("selected") === "true");
    if (state("selected") === "false") this.unselected.add(element);
    if (element.localName === "select") this.onceAttached.push(() => this.keepUnselected(element));
    if (state("popover_open")) this.onceAttached.push(() => element.showPopover());
    this.losses.layers += Boolean(state("popover_open")) || state("dialog_open") === "modal";
    if (state("dialog_open")) {
      this.onceAttached.push(() => state("dialog_open") === "modal" ? element.showModal() : element.open = true);
    }
    if (state("scroll_top") || state("scroll_left")) {
      const [top, left] = [state("scroll_top") ?? 0, state("scroll_left") ?? 0];
      this.onceLaidOut.push(() => element.scrollTo({ top, left, behavior: "instant" }));
    }
    // A page may hide its custom elements until they are defined.
    const { customElements, HTMLElement } = element.ownerDocument.defaultView;
    for (const name of attributes.__playwright_custom_elements__?.split(",") ?? []) {
      if (!customElements.get(name)) customElements.define(name, class extends HTMLElement {});
    }
  }

  /** Left to itself, a list with nothing selected selects its first option. */
  keepUnselected(list) {
    if ([...list.options ?? []].every((option) => this.unselected.has(option))) list.selectedIndex = -1;
  }

  /** A snapshot names only the first file, and the driver's call the others. */
  chooseFiles(input, first) {
    const chosen = new DataTransfer();
    const names = (input.multiple && this.uploads.findLast(([name]) => name === first)) || [first];
    for (const name of names) chosen.items.add(new File([], name));
    input.files = chosen.files;
  }

  fillFrame(frame, source) {
    const recorded = this.frames[source.replace("/snapshot/", "")];
    delete this.frames[source.replace("/snapshot/", "")];
    if (recorded && frame.contentDocument) this.fill(frame.contentDocument, recorded);
    else this.onceLaidOut.push(() => this.losses.frames += isLargeEnough(frame));
  }

  awaitLoading(element) {
    const ended = () =>
      new Promise((resolve) => ["load", "error"].forEach((type) => element.addEventListener(type, resolve)));
    if (element.matches("link[rel~=stylesheet i][href]:not([href=''], [disabled], [rel~=alternate i])")) {
      // Or the probe could not read its rules, since the page is not at its own address.
      element.crossOrigin = "anonymous";
      const kind = !element.media || matchMedia(element.media).matches ? "sheets" : "unused";
      this.loads.push(ended().then(({ type }) => type === "error" && this.losses[kind].push(element.href)));
    } else if (element.matches("link[href]")) {
      this.onceAttached.push(() => this.losses.unused.push(element.href));
    } else if (element.localName === "style" && element.textContent.includes("@import")) {
      this.loads.push(ended());
    } else if (element.localName === "img") {
      // One that waits to be scrolled near would be waited for in vain.
      if (element.loading !== "lazy") this.onceAttached.push(() => element.complete || this.loads.push(ended()));
    } else if (element.matches("object, embed")) {
      this.onceLaidOut.push(() => this.losses.frames += isLargeEnough(element));
    }
  }

  /** Animations start anew here, and had most likely ended. But what fades out may still have been there. */
  finishAnimations() {
    const isFinite = (animation) => Number.isFinite(animation.effect.getComputedTiming().endTime);
    for (const animation of this.roots.flatMap((root) => root.getAnimations()).filter(isFinite)) {
      const { target } = animation.effect;
      const isShown = () => target.checkVisibility({ opacityProperty: true, visibilityProperty: true });
      animation.currentTime = animation.effect.getComputedTiming().endTime / 2;
      const wasShown = animation.animationName && target.textContent.trim() && isShown();
      animation.finish();
      this.losses.fading ||= Boolean(wasShown && !isShown());
    }
  }

  /** A custom element with no open shadow root may have had a closed one. */
  noteHosts() {
    for (const host of this.hosts.filter((one) => one.matches(":defined") && one.parentElement?.checkVisibility())) {
      if (getComputedStyle(host).display === "none") continue;
      const range = host.ownerDocument.createRange();
      range.selectNodeContents(host);
      const { x, y, width, height } = range.getBoundingClientRect();
      const isTold = host.ownerDocument === document && (host.firstElementChild || host.textContent.trim());
      this.losses.hosts.push({ tag: host.localName, box: isTold ? [x, y, width, height] : null });
    }
  }
}

/** A name that a parser takes, such as `o:p` or `@click`, may be refused here. */
function made(document, tag, namespace) {
  try {
    return namespace ? document.createElementNS(namespace, tag) : document.createElement(tag);
  } catch {
    return document.createElement("span");
  }
}

function setAttribute(element, name, value) {
  try {
    if (name.startsWith("xlink:")) element.setAttributeNS("http://www.w3.org/1999/xlink", name, value);
    else element.setAttribute(name, value);
  } catch {
    // No style rule or role depends on such a name.
  }
}

function isLargeEnough(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 8 && height > 8;
}

/** `frames` has each frame's tree by its id, the top one first. Gives what was lost, or null if loading never ended. */
export async function rebuild(frames, { fragment, pointer, uploads }) {
  const [top] = Object.keys(frames);
  const rebuilder = new Rebuilder({ ...frames, [top]: undefined }, uploads);
  rebuilder.fill(document, frames[top]);
  let timer;
  const tooLong = new Promise((resolve) => timer = setTimeout(resolve, LOADING_MILLISECONDS, false));
  const loaded = Promise.all(rebuilder.loads).then(() => {
    // Fonts are asked for only once the page is laid out.
    document.documentElement.getBoundingClientRect();
    return document.fonts.status === "loaded" || document.fonts.ready;
  });
  const hasLoaded = await Promise.race([loaded, tooLong]);
  clearTimeout(timer);
  // For the style rules that have :target.
  if (fragment || location.hash) location.replace(`${location.origin}${location.pathname}#${fragment}`);
  rebuilder.finishAnimations();
  scrollTo({ top: 0, left: 0, behavior: "instant" });
  for (const step of rebuilder.onceLaidOut) step();
  rebuilder.noteHosts();
  const refused = rebuilder.roots.flatMap((root) => [...root.querySelectorAll(":is(input, select, textarea):invalid")]);
  rebuilder.losses.invalid = refused.some((control) => control.checkVisibility());
  // Python goes on to look at each extreme that reveals something.
  globalThis.lostStates = new LostStates(rebuilder.roots, pointer);
  rebuilder.losses.revealing = globalThis.lostStates.mark();
  return hasLoaded ? rebuilder.losses : null;
}
