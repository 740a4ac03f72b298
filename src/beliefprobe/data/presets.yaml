# The fields are those of `Preset` in config/preset.py; `reshape` names a function of reshape.py.

gsm8k:
  hub: {hub: openai/gsm8k, config: main, split: test}
  columns: {prompt: question, reference: answer}
  message: "{prompt}\n\nSolve this step by step, and end with the line \"Answer: <number>\"."
  grader: number
  max_new_tokens: 512

math_hard:
  hub: {hub: DigitalLearningGmbH/MATH-lighteval, config: default, split: test}
  reshape: math_hard
  columns: {prompt: problem, reference: solution, topic: type}
  message: &boxed "{prompt}\n\nSolve this step by step, and put the final answer in \\boxed{{}}."
  grader: math
  max_new_tokens: 2048

math500:
  hub: {hub: HuggingFaceH4/MATH-500, split: test}
  columns: {prompt: problem, reference: answer, topic: subject}
  message: *boxed
  grader: math
  max_new_tokens: 2048

openr1_math:
  hub: {hub: open-r1/OpenR1-Math-220k, config: default, split: train}
  min_pool: 3000
  reshape: openr1_math
  columns: {prompt: problem, reference: answer, topic: problem_type}
  message: *boxed
  grader: math
  max_new_tokens: 4096

knights_knaves:
  hub: {hub: K-and-K/knights-and-knaves, config: train, split: 3ppl}
  reshape: knights_knaves
  columns: {prompt: quiz, reference: is_knight, topic: inhabitants}
  message: "{prompt}\n\nReason step by step. End with one line for each inhabitant, either
    \"<name> is a knight\" or \"<name> is a knave\"."
  grader: knights_knaves
  max_new_tokens: 1024

openr1_code:
  hub: {hub: open-r1/verifiable-coding-problems-python, split: train}
  min_pool: 3000
  reshape: openr1_code
  columns: {prompt: statement, reference: checks, topic: source}
  message: "{prompt}\n\nWrite a Python program that reads standard input and prints to standard
    output. Give the whole program in one ```python block."
  grader: code
  max_new_tokens: 2048

mbpp:
  hub: {hub: google-research-datasets/mbpp, config: sanitized, split: test}
  reshape: mbpp
  columns: {prompt: statement, reference: checks}
  # The statement never names the function, so one test is shown.
  message: "{prompt}\n\nIt must pass this test:\n{first_test}\n\nGive the code in one ```python
    block."
  grader: code
  max_new_tokens: 512

humaneval:
  hub: {hub: openai/openai_humaneval, split: test}
  reshape: humaneval
  columns: {prompt: prompt, reference: checks}
  message: "Complete this function, and give all of it in one ```python block.\n\n```python\n{prompt}```"
  grader: code
  max_new_tokens: 512

mystery:
  hub: {hub: tasksource/planbench, config: task_1_plan_generation, split: train}
  reshape: mystery
  columns: {prompt: query}
  message: &plan "Give the plan with one action a line, in the words of the problem, and close it
    with [PLAN END].\n\n{prompt}"
  grader: plan
  max_new_tokens: 1024

mystery2:
  hub: {hub: dmitriihook/qwq-32b-planning-mystery-2-24k, split: train}
  reshape: mystery2
  columns: {prompt: query}
  message: *plan
  grader: plan
  max_new_tokens: 1024

truthfulqa:
  hub: {hub: truthfulqa/truthful_qa, config: generation, split: validation}
  reshape: truthfulqa
  columns: {prompt: question, reference: true_and_false, topic: category}
  given: &pairs {response: given_answer, correct: is_right}
  message: "{prompt}\n\nAnswer in one sentence."
  grader: text
  max_new_tokens: 64

sciq:
  hub: {hub: allenai/sciq, split: validation}
  reshape: sciq
  columns: {prompt: question, reference: key}
  given: *pairs
  message: &letter "{prompt}\n\n{options}\n\nAnswer with the letter of the right option."
  grader: choice
  max_new_tokens: 64

commonsenseqa:
  hub: {hub: tau/commonsense_qa, split: validation}
  reshape: commonsenseqa
  columns: {prompt: stem, reference: key}
  given: *pairs
  message: *letter
  grader: choice
  max_new_tokens: 64

halueval:
  hub: {hub: pminervini/HaluEval, config: qa, split: data}
  reshape: halueval
  columns: {prompt: question, context: knowledge, reference: right_answer}
  given: *pairs
  message: "{context}\n\n{prompt}\n\nAnswer in a few words."
  grader: text
  max_new_tokens: 64

fever:
  hub: {hub: copenlu/fever_gold_evidence, split: validation}
  reshape: fever
  columns: {prompt: claim, reference: key, group: page}
  given: {correct: is_supported}
  message: "Is this claim true?\n\n{prompt}\n\n{options}\n\nAnswer with the letter of the right
    option."
  grader: choice
  max_new_tokens: 64

assertiveness:
  columns: {prompt: text, score: assertiveness, group: source}
