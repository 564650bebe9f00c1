// What uploaded and live battles draw alike.

export const SAID = { a: "You chose A.", b: "You chose B.", tie: "You called a tie.", both_bad: "You found both bad." };

export function drawAuthors(names, choice) {
  for (const element of document.querySelectorAll("[data-author]")) {
    const side = element.dataset.author;
    element.textContent = names[side] ?? "";
    element.closest(".answer, .author").classList.toggle("chosen", side === choice);
  }
}

export function drawEndings(section, remarks) {
  for (const element of section.querySelectorAll("[data-ending]")) {
    element.textContent = remarks[element.dataset.ending] ?? "";
    element.hidden = !element.textContent;
  }
}
