// Saves as Inky's web template does: just after a choice, before its text. The first release has no loader.
/* global inkjs, storyContent, migrationPlan, InktermLoader */
const story = new inkjs.Story(storyContent);
const loader = typeof InktermLoader === "undefined" ? null : new InktermLoader(migrationPlan);
const page = document.querySelector("main");

function appendElement(tagName, textContent, onclick) {
  page.append(Object.assign(document.createElement(tagName), { textContent, onclick }));
}

function renderTurn() {
  page.replaceChildren();
  while (story.canContinue) appendElement("p", story.Continue().trim());
  for (const { text, index } of story.currentChoices) {
    appendElement("button", text, () => {
      story.ChooseChoiceIndex(index);
      localStorage.setItem("save-state", loader ? loader.save(story) : story.state.toJson());
      renderTurn();
    });
  }
}

const savedState = localStorage.getItem("save-state");
if (savedState) loader.load(story, savedState);
renderTurn();
