// Compiles only if the loader's declarations accept inkjs's own Story type.
import { Story } from "inkjs";
import { InktermError, InktermLoader } from "../../inkterm/migration/loaders/inkterm-loader.js";

export function reloadGame(storyJson: string, plan: object, saveJson: string): string {
  const [story, loader] = [new Story(storyJson), new InktermLoader(plan)];
  try {
    const { needsReview, reviews } = loader.load(story, saveJson);
    return needsReview ? reviews.join("\n") : loader.save(story);
  } catch (error) {
    if (error instanceof InktermError && error.code === "newer-version") return error.message;
    throw error;
  }
}
