/** Why a save was not loaded. The story's state is unchanged. */
export type InktermErrorCode =
  /** The plan is malformed, or was exported by another release of inkterm than this loader. */
  | "invalid-plan"
  /** The plan was exported for another build of the story. */
  | "wrong-story"
  /** The save is truncated or malformed. */
  | "damaged-save"
  /** The save is from a version of the story that was not passed to `inkterm export`. */
  | "unknown-version"
  /** The save is from a later `# version:` of the story, or from a later ink runtime. */
  | "newer-version"
  /** One of the writer's rules cannot be applied to this save. */
  | "rule-failed";

export class InktermError extends Error {
  constructor(code: InktermErrorCode, message: string, options?: { cause?: unknown });
  readonly code: InktermErrorCode;
}

/** The part of inkjs's `Story` that identifies one. */
export interface InkStory {
  state: { LoadJson(json: string): void; toJson(): string };
  Continue(): string | null;
}

export interface LoadResult {
  /** Whether the save was made in an old version of the story. */
  isMigrated: boolean;
  /** Whether the save was loaded, but may not play as the writer intends. */
  needsReview: boolean;
  /** The reasons for `needsReview`, in English, for the writer. */
  reviews: string[];
}

export class InktermLoader {
  /** @param plan The content of migration-plan.json, parsed or as text. */
  constructor(plan: object | string);
  /** Replaces `story.state.LoadJson(saveJson)`. Bind the story's external functions first. */
  load(story: InkStory, saveJson: string): LoadResult;
  /** Replaces `story.state.toJson()`, and adds the key "inktermVersion". */
  save(story: InkStory): string;
}
