# Gates a project's shader tests on GitLab CI, in four shards. Copy it into .gitlab-ci.yml.
# Set the CI/CD variable LOCKSTEP_DEB to the address of a Lockstep package for Debian 12.
default:
  image: debian:12
  before_script:
    - apt-get update && apt-get install -y ca-certificates curl
    - curl -fsSL "$LOCKSTEP_DEB" -o /tmp/lockstep.deb
    - apt-get install -y /tmp/lockstep.deb mesa-vulkan-drivers

shard:
  parallel: 4
  # Status 1 is left for the merge to judge, which sees the whole suite.
  script:
    - >-
      lockstep run tests --baseline tests/failures.csv --cache .lockstep-cache
      --fraction "$CI_NODE_TOTAL" --fraction-start "$CI_NODE_INDEX"
      --output "shard-$CI_NODE_INDEX" || [ $? -eq 1 ]
  cache:
    key: lockstep-$CI_NODE_INDEX
    paths: [.lockstep-cache]
  artifacts:
    paths: [shard-*]

gate:
  needs: [shard]
  script:
    - lockstep merge shard-* --output results
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
