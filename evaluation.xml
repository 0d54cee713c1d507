<?xml version="1.0" encoding="UTF-8"?>
<evaluation>
  <qa_pair>
    <question>Take the application with the earliest interview in September 2024. Which employer did its resume name when it was submitted? Answer with the employer's name alone.</question>
    <answer>Harbor Systems</answer>
  </qa_pair>
  <qa_pair>
    <question>One application is linked to the resume that gives alex.cedar@example.test as its email address. When is that application's follow-up due? Answer in UTC, as YYYY-MM-DDTHH:mm:ss.sssZ.</question>
    <answer>2024-09-21T15:00:00.000Z</answer>
  </qa_pair>
  <qa_pair>
    <question>Find the application whose resume lists Summit Analytics as an employer. By how many percent did its cover letter, as submitted, say that reporting time was cut? Answer with the integer alone.</question>
    <answer>35</answer>
  </qa_pair>
  <qa_pair>
    <question>Of the companies with an interview in September 2024, which one was sent a resume whose employer has been changed since? Answer with the company's name alone.</question>
    <answer>Beacon Robotics</answer>
  </qa_pair>
  <qa_pair>
    <question>One application has no cover letter. Which of its requirements is not among the skill keywords of its resume? Answer with the requirement alone, spelled as it is stored.</question>
    <answer>Kubernetes</answer>
  </qa_pair>
  <qa_pair>
    <question>Find the application whose submitted cover letter mentions delivery reliability. When does its technical interview in September 2024 start? Answer in UTC, as YYYY-MM-DDTHH:mm:ss.sssZ.</question>
    <answer>2024-09-10T13:00:00.000Z</answer>
  </qa_pair>
  <qa_pair>
    <question>How many minutes are planned for the interview of the application whose submitted cover letter mentions delivery reliability? Answer with the integer alone.</question>
    <answer>45</answer>
  </qa_pair>
  <qa_pair>
    <question>One application was submitted with a resume that has Kafka among its skill keywords. What is the email address of that application's recruiter? Answer with the address alone.</question>
    <answer>mara.lin@example.test</answer>
  </qa_pair>
  <qa_pair>
    <question>Take every application whose resume, as submitted, lists Harbor Systems as an employer. How many minutes do their interviews in September 2024 add up to? Answer with the integer alone.</question>
    <answer>75</answer>
  </qa_pair>
  <qa_pair>
    <question>Find the application whose submitted cover letter claims a cut in reporting time. Under what name did the user save a version of that application's resume? Answer with the name alone.</question>
    <answer>Cedar baseline</answer>
  </qa_pair>
</evaluation>
