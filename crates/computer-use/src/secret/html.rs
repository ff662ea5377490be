//! The page's markup. Whatever an agent or an application wrote stays text.

use engine::Question;
use html_escape::encode_text;

fn page(title: &str, content: &str) -> String {
    format!(include_str!("../../../../data/pages/secret.html"), title = title, content = content)
}

pub fn notice(title: &str, text: &str) -> String {
    page(title, &format!("<p>{}</p>", encode_text(text)))
}

pub fn form(question: &Question, complaint: &str) -> String {
    let [client, prompt, destination, complaint] =
        [&question.client, &question.prompt, &question.destination, complaint].map(encode_text);
    let confirmation = r#"<label class="confirm"><input type="checkbox" name="confirm" required>
        That is not a password field. It will show what I enter, and may pass it on. Enter it anyway.</label>"#;
    let confirmation = if question.must_confirm { confirmation } else { "" };
    let content = format!(
        r#"<p>The agent <b>{client}</b> asks:</p>
        <blockquote>{prompt}</blockquote>
        <p>It will go into {destination}. Go on only if that is where you expect it to go.</p>
        <form method="post" autocomplete="off">
        <label>Password or code <input type="password" name="secret" autocomplete="off" required autofocus></label>
        {confirmation}<p role="alert">{complaint}</p><button>Enter it</button></form>"#
    );
    page("Enter a secret", &content)
}
