// Modal questions and messages.

import {button, element, field, row} from './dom.js';

// `act` gets the form's fields. The dialog stays, and shows the error, if that throws. Resolves to
// what it returns, or to null if the dialog is left.
export function ask({title, content = [], verb, isDangerous = false, isValid, act}) {
  const failure = element('p', {className: 'bad', role: 'alert'});
  const submit = element('button', {className: isDangerous ? 'danger' : 'primary'}, verb);
  const dialog = element('dialog', {});
  const cancel = act && button('Cancel', () => dialog.close());
  const form =
      element('form', {}, element('h2', {}, title), ...content, failure, row(cancel, submit));
  const fields = () => Object.fromEntries(new FormData(form));
  let result = null;
  form.oninput = () => {
    submit.disabled = Boolean(isValid) && !isValid(fields());
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      result = act ? await act(fields()) || true : true;
      dialog.close();
    } catch (error) {
      failure.textContent = error.message;
      form.oninput();
    }
  };
  form.oninput();
  dialog.append(form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(result);
    };
  });
}

export function askToConfirm(title, message, verb, act = () => true) {
  return ask({title, content: [element('p', {}, message)], verb, isDangerous: true, act});
}

// Each value is [label, text], ready to be copied.
export function showValues(title, message, values) {
  const fields = values.map(
      ([label, value]) => field(label, {value, readOnly: true, onfocus: (e) => e.target.select()}));
  return ask({title, content: [element('p', {}, message), ...fields], verb: 'Done'});
}
