# Everyday requests, and the operations that answer each. Model-labelled.
gitea:
  create a new repository: create_current_user_repo create_org_repo
  delete a repo: repo_delete
  make my repository private: repo_edit
  find repositories about machine learning: repo_search
  show my repos: user_current_list_repos
  get details of a repository: repo_get
  fork this project: create_fork
  transfer the repo to another owner: repo_transfer
  start a repo from a template: generate_repo
  import a repository from another host: repo_migrate
  open an issue: issue_create_issue
  file a bug report: issue_create_issue
  list open issues: issue_list_issues issue_search_issues
  close issue 12: issue_edit_issue
  reopen an issue: issue_edit_issue
  assign an issue to someone: issue_edit_issue
  search issues across all repos: issue_search_issues
  "show me issue #42": issue_get_issue
  comment on an issue: issue_create_comment
  read the comments on an issue: issue_get_comments
  fix a typo in my comment: issue_edit_comment
  remove a comment: issue_delete_comment
  attach a file to an issue: issue_create_issue_attachment
  add the bug label to an issue: issue_add_label
  take a label off an issue: issue_remove_label
  make a new label: issue_create_label org_create_label
  what labels does the repo have: issue_list_labels
  create a milestone for v2: issue_create_milestone
  list milestones: issue_get_milestones_list
  set a due date on an issue: issue_edit_issue_deadline issue_edit_issue
  log time spent on an issue: issue_add_time
  lock the discussion on an issue: issue_lock_issue
  react to a comment with a thumbs up: issue_post_comment_reaction
  open a PR: repo_create_pull_request
  merge a pull request: repo_merge_pull_request
  list open PRs: repo_list_pull_requests
  which files did this PR change: repo_get_pull_request_files
  get the diff of a pull request: repo_download_pull_diff_or_patch
  approve a pull request: repo_create_pull_review repo_submit_pull_review
  ask someone to review my PR: repo_create_pull_review_requests
  change the title of a pull request: repo_edit_pull_request
  has this PR been merged: repo_pull_request_is_merged
  create a branch: repo_create_branch
  what branches are there: repo_list_branches
  delete the feature branch: repo_delete_branch
  protect the main branch: repo_create_branch_protection
  rename a branch: repo_rename_branch
  show commit history: repo_get_all_commits
  look at a single commit: repo_get_single_commit
  compare two branches: repo_compare_diff
  read a file from the repo: repo_get_contents repo_get_raw_file repo_get_contents_ext repo_get_file_contents repo_get_raw_file_or_lfs
  add a new file to the repository: repo_create_file
  edit a file: repo_update_file repo_change_files
  delete a file: repo_delete_file
  publish a release: repo_create_release
  what is the latest release: repo_get_latest_release
  upload a binary to a release: repo_create_release_attachment
  list tags: repo_list_tags
  tag a commit: repo_create_tag
  add a webhook to the repo: repo_create_hook
  list a repository's webhooks: repo_list_hooks
  give a user access to my repo: repo_add_collaborator
  remove a collaborator: repo_delete_collaborator
  who am I: user_get_current
  look up a user's profile: user_get
  search for users by name: user_search
  add an ssh key: user_current_post_key
  follow a user: user_current_put_follow
  star a repository: user_current_put_star
  who starred this repo: repo_list_stargazers
  watch a repo: user_current_put_subscription
  create an organization: org_create
  list members of an org: org_list_members
  create a team: org_create_team
  add someone to a team: org_add_team_member
  show my notifications: notify_get_list
  mark notifications as read: notify_read_list notify_read_thread notify_read_repo_list
  write a wiki page: repo_create_wiki_page
  trigger a workflow: actions_dispatch_workflow
  set a secret for the repo: update_repo_secret
  generate an access token: user_create_token
  which version is the server running: get_version
  download the repo as a zip: repo_get_archive
  create a user account: admin_create_user
github:
  create a repo: repos_create_for_authenticated_user repos_create_in_org
  delete a repository: repos_delete
  rename a repository: repos_update
  archive a repo: repos_update
  list my repositories: repos_list_for_authenticated_user
  list an organization's repos: repos_list_for_org
  get information about a repo: repos_get
  fork a repository: repos_create_fork
  search for repositories: search_repos
  find code that uses a function: search_code
  show the readme: repos_get_readme
  get the contents of a file: repos_get_content
  commit a change to a file: repos_create_or_update_file_contents
  create an issue: issues_create
  report a bug: issues_create
  list the issues in a repo: issues_list_for_repo
  issues assigned to me: issues_list issues_list_for_authenticated_user
  close an issue: issues_update
  edit the title of an issue: issues_update
  view an issue: issues_get
  leave a comment on an issue: issues_create_comment
  list comments on an issue: issues_list_comments
  delete an issue comment: issues_delete_comment
  assign a user to an issue: issues_add_assignees
  label an issue: issues_add_labels issues_set_labels
  create a label: issues_create_label
  add a milestone: issues_create_milestone
  search issues: search_issues_and_pull_requests
  add an emoji reaction to an issue: reactions_create_for_issue
  create a pull request: pulls_create
  show open pull requests: pulls_list
  merge PR 17: pulls_merge
  close a PR: pulls_update
  get a pull request: pulls_get
  files changed in a pull request: pulls_list_files
  request a review: pulls_request_reviewers
  approve a PR: pulls_create_review pulls_submit_review
  reply to a review comment: pulls_create_reply_for_review_comment
  bring my PR up to date with the base branch: pulls_update_branch
  list branches: repos_list_branches
  make a new branch: git_create_ref
  delete a branch: git_delete_ref
  turn on branch protection: repos_update_branch_protection
  recent commits: repos_list_commits
  diff between two commits: repos_compare_commits repos_compare_commits_with_basehead
  did the checks pass on this commit: checks_list_for_ref repos_get_combined_status_for_ref checks_list_suites_for_ref
  cut a new release: repos_create_release
  get the newest release: repos_get_latest_release
  upload a file to a release: repos_upload_release_asset
  generate release notes: repos_generate_release_notes
  list the tags of a repo: repos_list_tags
  run a workflow manually: actions_create_workflow_dispatch
  list workflow runs: actions_list_workflow_runs_for_repo actions_list_workflow_runs
  rerun the failed jobs: actions_re_run_workflow_failed_jobs
  stop a running workflow: actions_cancel_workflow_run
  get the logs of a CI job: actions_download_job_logs_for_workflow_run
  download a build artifact: actions_download_artifact
  add a repository secret: actions_create_or_update_repo_secret
  invite a collaborator: repos_add_collaborator
  who contributed to this repo: repos_list_contributors
  set up a webhook: repos_create_webhook orgs_create_webhook
  get my profile: users_get_authenticated
  get a user by username: users_get_by_username
  list my followers: users_list_followers_for_authenticated_user
  unfollow someone: users_unfollow
  upload my ssh key: users_create_public_ssh_key_for_authenticated_user
  star a repo: activity_star_repo_for_authenticated_user
  repos I have starred: activity_list_repos_starred_by_authenticated_user
  check my notifications: activity_list_notifications_for_authenticated_user
  create a gist: gists_create
  list my gists: gists_list
  who is in the organization: orgs_list_members
  invite someone to the org: orgs_create_invitation orgs_set_membership_for_user
  list teams: teams_list repos_list_teams teams_list_for_authenticated_user
  add a member to a team: teams_add_or_update_membership_for_user_in_org
  show dependabot alerts: dependabot_list_alerts_for_repo dependabot_list_alerts_for_org
  how much of my rate limit is left: rate_limit_get
  what languages is this repo written in: repos_list_languages
  create a deployment: repos_create_deployment
  add a deploy key: repos_create_deploy_key
netlify:
  list my sites: list_sites
  create a site: create_site create_site_in_team
  delete a site: delete_site
  rename a site: update_site
  show details of a site: get_site
  deploy my site: create_site_deploy
  list recent deployments: list_site_deploys
  cancel a deploy: cancel_site_deploy
  roll back to the previous deploy: rollback_site_deploy restore_site_deploy
  trigger a build: create_site_build
  add an environment variable: create_env_vars
  list env vars: get_env_vars get_site_env_vars
  change the value of an environment variable: set_env_var_value update_env_var
  remove an env variable: delete_env_var
  clear the cache: purge_cache
  see form submissions: list_form_submissions list_site_submissions list_form_submission
  delete a spam submission: delete_submission
  add a DNS record: create_dns_record
  list dns zones: get_dns_zones
  get a TLS certificate for my site: provision_site_tls_certificate show_site_tls_certificate
  invite a team member: add_member_to_account
  who is logged in: get_current_user
  start a split test: create_split_test enable_split_test
  inject a script snippet: create_site_snippet
  make a build hook: create_site_build_hook
  view the audit log: list_account_audit_events
  take a snapshot of the db: create_site_database_snapshot
  turn a site off: disable_site
figma:
  get a design file: get_file
  export a frame as a PNG: get_images
  list comments on a file: get_comments
  add a comment: post_comment
  remove my comment: delete_comment
  react to a comment: post_comment_reaction
  version history of a file: get_file_versions
  list the projects of a team: get_team_projects
  files in a project: get_project_files
  who is the current user: get_me
  list components in a file: get_file_components
  show the team's styles: get_team_styles
  register a webhook: post_webhook
  change a webhook: put_webhook
  make a copy of a file: post_file_duplicate
  update variables: post_variables
  invite people to a team: post_team_invites
  create a folder: post_team_folder
readme:
  write a new guide: create_guide
  edit a guide: update_guide
  search the docs: search
  post a changelog entry: create_changelog
  list changelogs: get_changelogs
  upload an image: upload_image
  revoke an API key: delete_api_key
  make an api key: create_api_key
  check that my API definition is valid: validate_api
  add a category: create_category
  which pages are in a category: get_category_pages
  remove a custom page: delete_custom_page
  show all recipes: get_recipes
  get project metadata: get_project
