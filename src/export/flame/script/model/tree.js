// The call tree, built only as far as it is looked at. A node is the set of rows that share a prefix.

/** @import { Order } from "./payload.js" */
/** @import { Row, Sides } from "./profile.js" */

/** The name of a root that stands for all stacks, and of the group of rows that end at their parent. */
export const NO_NAME = -1;

/**
 * @typedef {object} TreeRules
 * @property {Order} order
 * @property {(row: Row) => number} widthOf The weight by which a row takes room.
 * @property {boolean} [isOfVanished] Whether only the stacks that vanished in a diff take room.
 */

/** @type {Partial<Record<Order, (a: TreeNode, b: TreeNode) => number>>} */
const COMPARE = {
  alnum: (a, b) => a.name - b.name,
  heavy: (a, b) => Number(a.name === NO_NAME) - Number(b.name === NO_NAME) || b.width - a.width,
};

export class TreeNode {
  /** @type {Row[]} */
  rows = [];
  width = 0;
  /** @type {Sides} */
  total = { before: 0, after: 0 };
  /** The width that lies between the parent's left edge and this node's. */
  offset = 0;
  /** The place among the parent's children. */
  index = 0;
  /** @type {TreeNode[] | undefined} */
  #children;

  /**
   * @param {TreeRules} rules
   * @param {number} name
   * @param {TreeNode} [parent]
   */
  constructor(rules, name, parent) {
    this.rules = rules;
    this.name = name;
    this.parent = parent;
    /** @type {number} How many frames of a row's stack lead up to and include this node. */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /**
   * @param {Row[]} rows
   * @param {TreeRules} rules
   */
  static root(rows, rules, name = NO_NAME) {
    const root = new TreeNode(rules, name);
    for (const row of rows) root.#add(row);
    return root;
  }

  /** @param {Row} row */
  #add(row) {
    this.rows.push(row);
    this.width += this.rules.widthOf(row);
    this.total.before += row.before;
    this.total.after += row.after;
  }

  /** Those that have width, from left to right. */
  get children() {
    if (this.#children) return this.#children;
    this.#children = [];
    let offset = 0;
    for (const group of this.#split()) {
      group.offset = offset;
      offset += group.width;
      if (group.name === NO_NAME || group.width === 0) continue;
      group.index = this.#children.length;
      this.#children.push(group);
    }
    return this.#children;
  }

  /** The rows in groups by their next frame, in order. In a flame chart only neighbours join. */
  #split() {
    const { depth, rules } = this;
    /** @type {TreeNode[]} */
    const groups = [];
    /** @type {Map<number, TreeNode> | undefined} */
    const groupOfName = rules.order === "input" || this.rows.length === 1 ? undefined : new Map();
    /** @type {TreeNode | undefined} */
    let group;
    for (const row of this.rows) {
      const name = depth < row.stack.length ? row.stack[depth] : NO_NAME;
      if (group?.name !== name) group = groupOfName?.get(name);
      if (!group) {
        group = new TreeNode(rules, name, this);
        groups.push(group);
        groupOfName?.set(name, group);
      }
      group.#add(row);
    }
    const compare = COMPARE[rules.order];
    return compare ? groups.sort(compare) : groups;
  }

  /** The rows that end here. */
  ownRows() {
    return this.rows.filter((row) => row.stack.length === this.depth);
  }

  /** The nodes from the root to this one. */
  lineage() {
    const nodes = [];
    for (let node = /** @type {TreeNode | undefined} */ (this); node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }
}

/**
 * The node that follows in a walk of the tree with parents first; none after the last.
 * @param {TreeNode} from
 * @param {(node: TreeNode) => boolean} enters Whether to visit a node's children.
 */
export function nextInWalk(from, enters) {
  const first = enters(from) ? from.children[0] : undefined;
  if (first) return first;
  for (let node = from; node.parent; node = node.parent) {
    const sibling = node.parent.children[node.index + 1];
    if (sibling) return sibling;
  }
  return undefined;
}

/**
 * The node that comes before in the same walk. Before the root comes the last of all.
 * @param {TreeNode} from
 * @param {(node: TreeNode) => boolean} enters
 */
export function previousInWalk(from, enters) {
  if (from.parent && from.index === 0) return from.parent;
  let last = from.parent?.children[from.index - 1] ?? from;
  while (enters(last) && last.children.length > 0) last = last.children[last.children.length - 1];
  return last;
}
