# situ's built-in vocabulary. docs/own-verbs.md gives the format, and docs/cues.md the cues.
# Senses and the names of their roles are PropBank's.
format: 1
verbs:
  # Posture, and its changes.
  - verb: fall
    says: falls down
    subject: Arg1 thing falling
    direction: down
    rank: 9
    trust: 0.9
    needs: {since fall: over 1, cropped: under 0.5, camera: under 0.3, crowded: under 0.45}
    when:
      - {drop: over 0.4, end_flat: over 0.5, unrest: over 0.03}
      - {topple: under 1.8, end_flat: over 0.5, drop: over 0.2, unrest: over 0.03}
      - {drop: over 0.52, end_height: under 0.4, stood: over 0.5, crowded: under 0.15, at_edge: under 0.5, travel: under 0.6}
      - {drop: over 0.38, lunge: over 0.38, lowest: under 0.65, crowded: under 0.05, at_edge: under 0.5, legs_seen: over 0.7, upright: under 0.5, seated: under 0.3}
      - {drop: over 0.62, aspect: under 0.95, height: under 0.65, end_height: under 0.7, stood: over 0.5, departs: under 0.5, crowded: under 0.15}
      # A drop that the last event could not judge, and after which the person stays down.
      - {sank: over 0.56, height: under 0.58, aspect: under 1.1, unrest: under 0.25, seen: over 1.2, stood: over 0.5, since fall: over 3, crowded: under 0.15}
      - {sank: over 0.3, topple: under 2.3, flat: over 0.45, unrest: under 0.3, stood: over 0.5, since fall: over 3, since sit: over 3}
  - verb: lie
    sense: lie.03
    subject: Arg1 entity lying down
    with: {role: Arg2 location, class: [couch, bench], preposition: "on", when: {astride: over 0.8}}
    rank: 6
    trust: 0.95
    needs: {cropped: under 0.5}
    when:
      - {flat: over 0.55, unrest: under 0.3}
      - {flat: over 0.55, legs_seen: over 0.5}
      - {since fall: under 1, height: under 0.7, end_height: under 0.7}
      - {since lie: under 1, height: under 0.75, unrest: under 0.15}
      - {since lie: under 1, height: under 0.42}
      - {since sit: under 3, height: under 0.52, end_height: under 0.35, stood: over 0.5, travel: under 0.2}
  - verb: sit
    subject: Arg1 thing sitting
    with:
      role: Arg2 location or position
      class: [chair, couch, bench, bed, toilet]
      preposition: "on"
      when: {astride: over 0.4, level: under 0.3}
    rank: 3
    trust: 0.87
    needs: {travel: under 0.35, cropped: under 0.5}
    when:
      - {seated: over 0.35, crowded: under 0.3}
      - {with: over 0.5, upright: under 0.3, aspect: 0.8 to 1.9, speed: under 0.3}
      - {since sit: under 1, upright: under 0.4, rise: under 0.15, travel: under 0.2, aspect: over 0.85}
      - {stood: over 0.5, drop: over 0.15, upright: under 0.35, height: 0.45 to 0.78, end_height: under 0.8, aspect: over 1, indoors: over 0.5, crowded: under 0.1, camera: under 0.3}
      - {footed: over 0.5, stood: under 0.5, upright: under 0.15, bent: under 0.3, aspect: 1 to 1.7, travel: under 0.2, indoors: over 0.5, company: under 0.5, camera: under 0.3}
  - verb: stand
    subject: Arg1 thing standing
    rank: 1
    trust: 0.72
    needs: {cropped: under 0.5}
    when:
      - {upright: over 0.4}
      - {aspect: over 1.45, height: over 0.76}
      - {since stand: under 1, drop: under 0.15, height: over 0.85}
      - {since walk: under 1, drop: under 0.15, height: over 0.85}
  - verb: stay
    actor: [person, animal]
    says: stays put
    subject: Arg1 thing remaining
    rank: 0
    trust: 0.25
    when:
      - {speed: under 0.2, unrest: under 0.3, seen: over 1.2}
      - {speed: under 0.2, unrest: under 0.3, since stay: under 1}
  - verb: appear
    actor: [person, animal]
    subject: Arg1 thing appearing
    rank: 0
    trust: 0.25
    when: {speed: under 0.2, unrest: under 0.3, seen: under 1.2, since stay: over 1}
  - verb: rise
    says: gets up
    subject: Arg1 thing rising
    direction: up
    rank: 6
    trust: 0.75
    when:
      - {since sit: under 1, rise: over 0.2, end_height: over 0.9, aspect: over 1.2, unrest: over 0.25}
      - {since stay: under 1, rise: over 0.35, end_height: over 0.9, aspect: over 1.7, unrest: over 0.3}
      - {since lie: under 3, rise: over 0.4, end_height: over 0.85}
  - verb: bend
    says: bends over
    subject: Arg1 thing forming a curve
    rank: 4
    trust: 0.72
    needs: {travel: under 0.5, cropped: under 0.5, crowded: under 0.25}
    when:
      - {bent: over 0.22, lowest: under 0.88, legs_seen: over 0.4}
      - {lean: over 62, tilt: over 35, hand_low: over 0.2, end_flat: under 0.2, end_height: over 0.55}
      - {drop: over 0.25, rise: over 0.25, end_height: over 0.85, stood: over 0.5, seated: under 0.15, since sit: over 3, company: under 0.5, camera: under 0.3}
  - verb: crouch
    says: crouches
    subject: Arg0 entity crouching
    with: {class: [chair, couch, bench, bed, toilet], when: {astride: over 0.6, level: under 0.12}}
    rank: 5
    trust: 0.75
    needs: {cropped: under 0.5, crowded: under 0.25, stood: over 0.5, with: under 0.5}
    when:
      - {squat: over 0.28, since sit: over 1}
      - {drop: over 0.3, rise: over 0.25, most_knees: over 115, tilt: under 25, lean: under 45, legs_seen: over 0.8}
      - {lean: over 65, most_knees: over 95, drop: over 0.35, end_flat: under 0.3, legs_seen: under 0.6, thighs: under 30}
  - verb: crawl
    subject: Arg0 entity crawling
    rank: 5
    trust: 0.75
    needs: {cropped: under 0.5, crowded: under 0.15, footed: over 0.5, since fall: over 4, since sit: over 3, since lie: over 1, camera: under 0.3, departs: under 0.5}
    when:
      - {height: under 0.66, lean: over 75, aspect: under 1.1, unrest: over 0.3}
      - {height: 0.28 to 0.56, aspect: under 1.05, unrest: over 0.27, drop: under 0.4, stood: over 0.5}
      - {since crawl: under 1, height: under 0.65, unrest: over 0.15}

  # Getting about.
  - verb: walk
    subject: Arg0 walker
    direction: track
    rank: 2
    trust: 0.92
    needs: {cropped: under 0.5}
    when:
      - {speed: over 0.2, aspect: over 0.9, height: over 0.78}
      - {speed: over 0.17, upright: over 0.5}
      - {speed: over 0.35, travel: over 0.4, aspect: over 0.9}
      - {speed: over 0.11, travel: over 0.1, stride: over 0.25, unrest: over 0.28, upright: over 0.5, drop: under 0.25}
      - {unrest: over 0.44, upright: over 0.8, camera: under 0.2}
      - {arrives: over 0.5, unrest: over 0.2}
      - {since walk: under 1, seen: under 1.2, unrest: over 0.25}
      - {camera: over 0.4, stride: over 0.5, legs_seen: over 0.6, upright: over 0.5}
  - verb: run
    sense: run.02
    subject: Arg0 runner
    direction: track
    rank: 5
    trust: 0.85
    describe: [a person running, a person jogging, people sprinting]
    needs: {cropped: under 0.5}
    when:
      - {speed: over 1.05, footed: over 0.5, aspect: over 1.3, camera: under 0.4}
      - {looks: over 0.5, stride: over 0.5}
  - verb: move
    actor: [person, animal]
    subject: Arg1 moved
    direction: track
    rank: 0
    trust: 0.25
    when:
      - {speed: over 0.2}
      - {unrest: over 0.3}
  - verb: enter
    says: comes into view
    subject: Arg0 entity entering
    rank: 3
    trust: 0.85
    when: {arrives: over 0.5, indoors: over 0.5, company: under 0.5, unrest: over 0.2, cropped: under 0.5}
  - verb: leave
    says: goes out of view
    subject: Arg0 entity leaving
    rank: 3
    trust: 0.85
    when: {departs: over 0.5, indoors: over 0.5, company: under 0.5, unrest: over 0.2, cropped: under 0.5, upright: over 0.1}
  - verb: jump
    sense: jump.03
    subject: Arg0 jumper
    rank: 6
    trust: 0.6
    describe: [a person jumping, a person leaping into the air]
    when:
      - {leap: over 0.12, legs_seen: over 0.6, looks: over 0.1, camera: under 0.3}
      - {looks: over 0.85, unrest: over 0.3}
  - verb: climb
    says: climbs stairs
    subject: Arg0 climber
    rank: 6
    trust: 0.6
    describe: [a person climbing stairs, a person walking up a staircase]
    when: {looks: over 0.7, unrest: over 0.25, aspect: over 1.2}
  - verb: ride
    subject: Arg0 rider
    with:
      role: Arg1 steed
      class: [bicycle, motorcycle, horse, skateboard]
      passive: true
      when: {astride: over 0.5, other_speed: over 0.25, together: over 0.7, gap: under 0.7}
    direction: track
    rank: 6
    trust: 0.85
    when: {with: over 0.5, speed: over 0.3}

  # Gestures.
  - verb: wave
    subject: Arg0 agent, causer
    rank: 6
    trust: 0.8
    describe: [a person waving a hand, a person waving hello, a person waving both arms]
    when:
      - {hand_high: over 0.1, hand_speed: over 0.7, speed: under 0.2, upright: over 0.4, foot_up: under 0.15, drop: under 0.2}
      - {since wave: under 1, hand_high: over 0, hand_speed: over 0.4, speed: under 0.2}
      - {looks: over 0.5, hand_high: over -0.05}
  - verb: clap
    subject: Arg0 clapper
    rank: 6
    trust: 0.5
    describe: [a person clapping their hands, a person applauding]
    when: {looks: over 0.6, hands_apart: under 0.35}
  - verb: point
    sense: point.02
    subject: Arg0 pointer
    with: {role: Arg1 pointed at, class: person, preposition: at, when: {gap: under 2, level: under 0.2}}
    rank: 6
    trust: 0.6
    describe: [a person pointing a finger at someone, a person pointing with an outstretched arm]
    when:
      - {looks: over 0.4, hand_held: over 0.2, hand_out: over 0.35, speed: under 0.2}
      - {looks like point or throw or shoot: over 0.3, hand_held: over 0.42, hands_out: under 0.3, thrust: under 0.5, guard: under 0.5, speed: under 0.2}
  - verb: talk
    subject: Arg0 talker
    rank: 4
    trust: 0.6
    describe: [a person talking to the camera, a person giving an interview, a person giving a speech, a news presenter speaking]
    when: {looks: over 0.5, speed: under 0.3}
  - verb: sing
    subject: Arg0 singer
    rank: 6
    trust: 0.6
    describe: [a person singing into a microphone, a choir singing, a singer performing on stage]
    when: {looks: over 0.7}

  # Handling things.
  - verb: pick up
    sense: pick.04
    subject: Arg0 entity acquiring something
    with:
      role: Arg1 thing acquired
      class: &portable [bottle, cup, wine glass, bowl, book, phone, remote, laptop, backpack, handbag, suitcase, umbrella, ball,
        banana, apple, orange, sandwich, vase, teddy bear, scissors, knife]
      when: {lifted: over 0.5, touch: under 0.05}
    rank: 7
    trust: 0.6
    describe: [a person picking something up, a person bending down to pick up an object]
    when:
      - {with: over 0.5, cropped: over 0.5}
      - {with: over 0.5, speed: under 0.25, looks: over 0.1}
  - verb: put down
    sense: put.01
    subject: Arg0 putter
    with: {role: Arg1 thing put, class: *portable, when: {set_down: over 0.5, touch: under 0.05}}
    rank: 7
    trust: 0.6
    when:
      - {with: over 0.5, cropped: over 0.5}
      - {with: over 0.5, speed: under 0.25, lean: over 50, thighs: under 40, unrest: over 0.2, company: under 0.5, camera: under 0.2}
  - verb: reach
    sense: reach.03
    subject: Arg0 reacher
    with: {role: Arg2 goal, class: *portable, preposition: for, when: {touch: under 0.05}}
    rank: 2
    trust: 0.4
    when: {with: over 0.5, cropped: over 0.5}
  - verb: carry
    subject: Arg0 carrier
    with:
      role: Arg1 thing carried
      class: [suitcase, handbag, umbrella, laptop, book, surfboard]
      when: {in_hand: under 0.03, other_speed: over 0.2, together: over 0.8}
    direction: track
    rank: 3
    trust: 0.7
    when: {with: over 0.5, speed: over 0.25, upright: over 0.3}
  - verb: hold
    subject: Arg0 holder
    with:
      role: Arg1 thing held
      class: [bottle, cup, wine glass, phone, umbrella, ball, teddy bear, baseball bat, tennis racket]
      when: {in_hand: under 0.015, inside: over 0.6, other_unrest: over 0.2}
    rank: 2
    trust: 0.5
    when: {with: over 0.5, speed: under 0.15}
  - verb: drink
    subject: Arg0 drinker
    with: {role: Arg2 source of liquid, class: [bottle, cup, wine glass], preposition: from, when: {at_face: under 0.06, in_hand: under 0.05}}
    rank: 6
    trust: 0.4
    describe: [a person drinking from a bottle, a person drinking from a cup, a person drinking water]
    needs: {cropped: under 0.5}
    when:
      - {with: over 0.5, hand_mouth: under 0.25}
      - {looks: over 0.4, hand_mouth: under 0.25}
  - verb: eat
    subject: Arg0 consumer, eater
    with: {role: Arg1 meal, class: [sandwich, banana, apple, pizza, donut, hot dog, cake], when: {at_face: under 0.08, in_hand: under 0.05}}
    rank: 6
    trust: 0.5
    describe: [a person eating food, a person taking a bite, a person tasting food]
    when:
      - {with: over 0.5, hand_mouth: under 0.2}
      - {looks: over 0.5, hand_mouth: under 0.25}
  - verb: phone
    says: talks on the phone
    subject: Arg0 agent making a call
    rank: 6
    trust: 0.6
    describe: [a person talking on the phone, a person holding a phone to their ear]
    when: {looks: over 0.5, hand_ear: under 0.15}
  - verb: read
    subject: Arg0 reader
    with: {role: Arg1 book, class: book, when: {in_hand: under 0.05}}
    rank: 4
    trust: 0.6
    describe: [a person reading a book, a person reading a newspaper]
    when: {looks: over 0.8, speed: under 0.2}
  - verb: pour
    subject: Arg0 pourer
    with: {role: Arg2 source, class: bottle, preposition: from, when: {in_hand: under 0.08}}
    rank: 6
    trust: 0.6
    describe: [a person pouring a drink into a glass, a person pouring liquid from a bottle]
    when: {looks: over 0.6, cropped: under 0.5, hand_mouth: over 0.25}
  - verb: cook
    subject: Arg0 cook
    rank: 5
    trust: 0.6
    describe: [a person cooking food in a kitchen, a chef preparing a dish, a person stirring a pot]
    when: {looks: over 0.8, unrest: over 0.15}
  - verb: wash
    says: washes their hands
    subject: Arg0 agent of washing
    rank: 6
    trust: 0.6
    describe: [a person washing their hands at a sink]
    when: {looks: over 0.9}
  - verb: brush
    says: brushes their hair
    subject: Arg0 entity with brush
    rank: 7
    trust: 0.75
    describe: [a person brushing their hair, a person combing long hair]
    when: {looks: over 0.9}

  # Two people.
  - verb: hug
    subject: Arg0 hugger
    with: {role: Arg1 hugged, class: person, unseen: someone, when: {gap: under 0.35, level: under 0.15, scale: 0.7 to 1.4}}
    rank: 7
    trust: 0.75
    describe: [two people hugging, two people embracing each other]
    when:
      - {with: over 0.5, looks: over 0.3}
      - {looks: over 0.95}
  - verb: shake hands
    sense: shake.01
    subject: Arg0 causer of trembling motion
    with: {role: Arg1 thing trembling, class: person, preposition: with, when: {hand_to_hand: under 0.08, gap: 0.3 to 0.9, level: under 0.15}}
    rank: 7
    trust: 0.75
    describe: [two people shaking hands, a handshake between two people]
    when: {with: over 0.5, looks: over 0.7}
  - verb: push
    subject: Arg0 pusher
    with: {role: Arg1 thing pushed, class: person, when: {hand_on: under 0.08, level: under 0.2, outreach: over 0, merged: under 0.1, scale: 0.7 to 1.4}}
    rank: 7
    trust: 0.75
    describe: [a person pushing another person, a person shoving someone away with both hands]
    when: {with: over 0.5, hands_out: over 0.34, looks like punch or push or fight or kick or shake hands or wrestle or throw: over 0.3}
  - verb: punch
    subject: Arg0 agent
    with: {role: Arg1 entity punched, class: person, when: {hand_on: under 0.17, gap: over 0.38, level: under 0.2, outreach: over 0.1, scale: 0.7 to 1.4}}
    rank: 7
    trust: 0.75
    describe: [a person punching another person, a person throwing a punch, a person boxing]
    when:
      - {with: over 0.5, hand_out: over 0.36, hands_out: under 0.32, foot_up: under 0.35, thrust: over 0.4, looks like punch or fight or kick or push: over 0.25}
      - {with: over 0.5, looks: over 0.5}
      - {guard: over 0.75, hand_out: over 0.3, hands_out: over 0.1, hand_high: -0.15 to 0.12, hand_mouth: over 0.18, upright: over 0.7, thrust: over 0.12, looks like punch or throw or fight: over 0.6}
  - verb: kick
    subject: Arg0 kicker
    with: {role: Arg1 thing kicked, class: [person, ball], when: [{gap: under 0.9, level: under 0.25, scale: 0.7 to 1.4}, {gap: under 1, scale: under 0.25}]}
    rank: 7
    trust: 0.75
    describe: [a person kicking another person, a person kicking a ball, a person doing a kick]
    needs: {drop: under 0.35, flat: under 0.2}
    when:
      - {looks: over 0.4, foot_up: over 0.3}
      - {with: over 0.5, foot_up: over 0.5, looks like punch or push or fight or kick or shake hands or wrestle or throw: over 0.3}
  - verb: fight
    subject: Arg0 first fighter
    with: {role: Arg1 second fighter, class: person, when: {gap: under 0.9, other_unrest: over 0.35}}
    rank: 7
    trust: 0.75
    describe: [people fighting violently, a brawl caught on a security camera]
    when: {with: over 0.5, looks like fight or punch or wrestle: over 0.7, looks: over 0.3, unrest: over 0.35}
  - verb: wrestle
    subject: Arg0 first wrestler
    with: {role: Arg1 second wrestler, class: person, when: {gap: under 0.9}}
    rank: 7
    trust: 0.6
    describe: [two wrestlers in a wrestling match]
    when: {looks: over 0.7}
  - verb: approach
    subject: Arg1 entity in motion
    with: {role: Arg2 destination, class: person, when: {closing: over 0.35, gap: under 0.8, level: under 0.12, behind: over 0.85, together: under 0.3}}
    rank: 3
    trust: 0.7
    when: {with: over 0.5, company: under 1.5, speed: over 0.2}

  # Sport, which is told by its looks.
  - verb: throw
    subject: Arg0 thrower
    with: {role: Arg1 thing thrown, class: [ball, frisbee], when: {gap: under 1.2}}
    rank: 6
    trust: 0.5
    describe: [a person throwing a ball, a pitcher throwing a baseball, a person throwing a frisbee]
    when: {looks: over 0.6, hand_speed: over 1.2, hand_high: over 0.05}
  - verb: catch
    subject: Arg0 receiver
    with: {role: Arg1 thing gotten, class: [ball, frisbee], when: {gap: under 1}}
    rank: 6
    trust: 0.6
    describe: [a person catching a ball, a goalkeeper catching a football]
    when: {looks: over 0.85, unrest: over 0.2}
  - verb: swing
    sense: swing.02
    subject: Arg0 agent
    with: {role: Arg1 thing swinging, class: baseball bat, unseen: a bat, when: {gap: under 1}}
    rank: 7
    trust: 0.75
    describe: [a person swinging a baseball bat, a batter hitting a baseball]
    when: {looks: over 0.9}
  - verb: golf
    says: plays golf
    subject: Arg0 golfer
    rank: 7
    trust: 0.75
    describe: [a person playing golf, a golfer swinging a golf club]
    when: {looks: over 0.96, speed: under 0.3}
  - verb: shoot
    subject: Arg0 shooter
    rank: 7
    trust: 0.75
    describe: [a person shooting a bow and arrow, a person shooting a gun, a person firing a rifle]
    when: {looks: over 0.93}
  - verb: play
    says: plays basketball
    subject: Arg0 player
    rank: 7
    trust: 0.75
    describe: [a person playing basketball, a person shooting a basketball at a hoop]
    when: {looks: over 0.93}
  - verb: exercise
    sense: exercise.02
    subject: Arg0 athlete
    rank: 7
    trust: 0.75
    describe: [a person doing pull ups on a bar, a person doing push ups, a person lifting weights]
    when: {looks: over 0.85, unrest: over 0.15, hand_high: over 0.15}
  - verb: paddle
    subject: Arg0 person doing the paddling
    with: {role: Arg1 thing being paddled, class: boat, passive: true, when: {astride: over 0.3}}
    rank: 6
    trust: 0.6
    describe: [people paddling a kayak, a person rowing a canoe]
    when: {looks: over 0.7}

  # Vehicles and animals.
  - verb: drive
    actor: vehicle
    subject: Arg1 vehicle
    direction: track
    rank: 2
    trust: 0.95
    when:
      - {speed: over 0.25, unrest: over 0.15}
      - {escorts: over 0.5}
      - {since drive: under 1, unrest: over 0.4}
  - verb: perch
    actor: bird
    subject: Arg1 thing perched
    rank: 2
    trust: 0.6
    describe: [a bird sitting on a perch, a bird on a branch]
    when: {speed: under 0.3, looks: over 0.5}

# "boat" is also the detector's name for a car that it sees from above, so only some scenes have one.
scenes:
  - {name: bedroom, says: in a bedroom, indoors: true}
  - {name: living room, says: in a living room, indoors: true}
  - {name: kitchen, says: in a kitchen, indoors: true}
  - {name: bathroom, says: in a bathroom, indoors: true}
  - {name: room, says: in a room, indoors: true}
  - {name: hallway, says: in a hallway, indoors: true}
  - {name: office, says: in an office, indoors: true}
  - {name: classroom, says: in a classroom, indoors: true}
  - {name: shop, says: in a shop, indoors: true}
  - {name: restaurant, says: in a restaurant, indoors: true}
  - {name: warehouse, says: in a warehouse, indoors: true}
  - {name: gym, says: in a gym, indoors: true}
  - {name: bus, says: on a bus, indoors: true}
  - {name: stage, says: on a stage, indoors: true}
  - {name: station, says: at a station}
  - {name: street, says: on a street}
  - {name: road, says: on a road}
  - {name: highway, says: on a highway}
  - {name: car park, says: in a car park}
  - {name: yard, says: in a yard}
  - {name: garden, says: in a garden}
  - {name: field, says: in a field}
  - {name: sports ground, says: on a sports ground}
  - {name: forest, says: in a forest}
  - {name: beach, says: on a beach, has: boat}
  - {name: water, says: on the water, has: boat}

# Pictures that no described verb should claim.
ordinary:
  - a person standing
  - a person standing still in a room
  - a person walking
  - a person walking in a room
  - people walking on a street
  - people shopping in a store
  - two people standing next to each other
  - a person sitting on a chair
  - a person sitting on a bed
  - a person lying on the floor
  - a person lying on a bed
  - a person falling down
  - a person bending over
  - a person dancing
  - people dancing to music
  - a person standing in a kitchen
  - a person cleaning the floor
  - a person sweeping the floor with a broom
  - a person looking at the camera
  - a person using a computer
  - a security camera view of people
  - an empty room
  - cars on a road
  - a cartoon
  - a video game
  - an animal
