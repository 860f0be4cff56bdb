deploy:
  # The job's image needs pulumi and stateguard.
  # One deployment of the stack at a time, which is what STATEGUARD_EXCLUSIVE vouches for.
  resource_group: shop-dev
  variables:
    STATEGUARD_STACK: shop/dev
    STATEGUARD_EXCLUSIVE: "true"
  script:
    - stateguard run -- pulumi up --yes --stack dev
  # This also runs when the job has failed or was cancelled.
  after_script:
    - stateguard repair --yes --html stateguard.html
  artifacts:
    when: always
    paths: [stateguard.html]
