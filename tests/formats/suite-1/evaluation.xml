<?xml version="1.0" encoding="UTF-8"?>
<evaluation>
  <qa_pair>
    <question>What stands between the double asterisks in the summary that was sent to Quay?</question>
    <answer>Not bold</answer>
  </qa_pair>
  <qa_pair>
    <question>Which paragraph of a saved summary starts with a dash and a space?</question>
    <answer>- not a bullet - nor this</answer>
  </qa_pair>
  <qa_pair>
    <question>Which paragraph of a saved summary starts with a tag?</question>
    <answer>&lt;b&gt;no tag&lt;/b&gt; &amp;amp; &amp;#233; &amp;nbsp; &amp; &lt;https://example.test&gt; &lt;!-- no comment --&gt;</answer>
  </qa_pair>
  <qa_pair>
    <question>Which paragraph of a saved summary starts with a path?</question>
    <answer>C:\new\table \* \\ and a last one\ on the next line</answer>
  </qa_pair>
  <qa_pair>
    <question>How does the first line of a submitted job description begin?</question>
    <answer>&lt;p&gt;Cut costs by 20 percent.&lt;/p&gt;</answer>
  </qa_pair>
  <qa_pair>
    <question>How was the submitted letter signed?</question>
    <answer>Yours, Zoë</answer>
  </qa_pair>
  <qa_pair>
    <question>Which date did the submitted letter bear?</question>
    <answer>2024-01-08</answer>
  </qa_pair>
  <qa_pair>
    <question>Which resume has no summary now?</question>
    <answer>Spare</answer>
  </qa_pair>
  <qa_pair>
    <question>Which letter has no text now?</question>
    <answer>Loose letter</answer>
  </qa_pair>
  <qa_pair>
    <question>How many jobs in saved versions run to the present?</question>
    <answer>2</answer>
  </qa_pair>
  <qa_pair>
    <question>When did the job at Mixed start?</question>
    <answer>2015-06</answer>
  </qa_pair>
  <qa_pair>
    <question>When did the saved version say that the BSc ended?</question>
    <answer>2013-07</answer>
  </qa_pair>
  <qa_pair>
    <question>How many keywords does the skill Tools have?</question>
    <answer>2</answer>
  </qa_pair>
  <qa_pair>
    <question>When is the follow-up of the application with the earliest interview?</question>
    <answer>2024-02-01T02:30:00.000Z</answer>
  </qa_pair>
  <qa_pair>
    <question>On which UTC day is the latest interview?</question>
    <answer>2024-03-12</answer>
  </qa_pair>
  <qa_pair>
    <question>Which phone number has the hiring manager at the company with the shortest interview?</question>
    <answer>0405550</answer>
  </qa_pair>
  <qa_pair>
    <question>Why was the application with the longest interview closed?</question>
    <answer>withdrew</answer>
  </qa_pair>
  <qa_pair>
    <question>Which requirement of Quay is not among the submitted keywords?</question>
    <answer>Rust</answer>
  </qa_pair>
  <qa_pair>
    <question>How many minutes of interviews are in March 2024?</question>
    <answer>300</answer>
  </qa_pair>
  <qa_pair>
    <question>What do the percentages in the current letters add up to?</question>
    <answer>30</answer>
  </qa_pair>
  <qa_pair>
    <question>Which kind of interview takes 50 to 60 minutes?</question>
    <answer>screening</answer>
  </qa_pair>
  <qa_pair>
    <question>Which salary has the application with a follow-up on 1 February 2024, UTC?</question>
    <answer>90000</answer>
  </qa_pair>
  <qa_pair>
    <question>Which role was sent a resume whose employers have changed since?</question>
    <answer>Platform Engineer</answer>
  </qa_pair>
  <qa_pair>
    <question>Which application is at the stage offer? Answer NONE if none is.</question>
    <answer>NONE</answer>
  </qa_pair>
  <qa_pair>
    <question>At which stage did the application with a note about a call arrive on 15 January 2024?</question>
    <answer>screening</answer>
  </qa_pair>
</evaluation>
